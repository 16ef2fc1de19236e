// A method with an inlined helper, in a module.
mod physics {
    pub struct Body(pub u64);

    #[inline(always)]
    fn helper(state: &mut u64) {
        for step in 0..100_000_000 {
            unsafe { std::ptr::write_volatile(state, *state * 3 + step) };
        }
    }

    impl Body {
        #[inline(never)]
        pub fn advance(&mut self) {
            helper(&mut self.0);
        }
    }
}

fn main() {
    physics::Body(1).advance();
}
