// Waits once for a mutex of Rust's, which is a bare futex.
use std::sync::{mpsc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

static LOCK: Mutex<u32> = Mutex::new(0);

#[no_mangle]
#[inline(never)]
fn in_mutex() {
    *LOCK.lock().unwrap() += 1;
}

fn main() {
    let guard = LOCK.lock().unwrap();
    let (sender, receiver) = mpsc::channel();
    let waiter = thread::spawn(move || {
        let begin = Instant::now();
        sender.send(fs::canonicalize("/proc/thread-self/stat").unwrap()).unwrap();
        in_mutex();
        begin.elapsed()
    });
    let state = loop {
        if let Ok(path) = receiver.try_recv() {
            break path;
        }
        thread::sleep(Duration::from_micros(100));
    };
    while !fs::read_to_string(&state).unwrap().contains(") S") {
        thread::sleep(Duration::from_micros(100));
    }
    let seen = Instant::now();
    thread::sleep(Duration::from_millis(2));
    let least = seen.elapsed();
    drop(guard);
    println!("truth most_in_mutex {:.6}", waiter.join().unwrap().as_secs_f64());
    println!("truth least_in_mutex {:.6}", least.as_secs_f64());
}
