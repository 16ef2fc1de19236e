// Drives the real binary. Root hides permission faults, so under root it runs as `nobody`, from a
// copy that this user can read.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as files from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
const BUILD = resolve(REPOSITORY, process.env.SONDE_BUILD ?? "build");
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
const FLAGS = ["-O2", "-g", "-gz=none", "-pthread", `-I${join(REPOSITORY, "include")}`];
const TIMEOUT_MS = 120_000;

export const MARKUP = "<img src=x onerror=alert(1)>";

export interface Server {
  origin: string;
  /** The printed address, with its one-time token. */
  invitation: string;
  /** Settles with the exit status. */
  exited: Promise<unknown>;
  process: ChildProcess;
}

export class Sonde {
  private readonly root = files.realpathSync(files.mkdtempSync(join(tmpdir(), "sonde-test-")));
  private readonly binary = join(this.root, "bin/sonde");
  /** tests/programs/two_acts.c, in which one function is named MARKUP. */
  readonly program = join(this.root, "two_acts");
  readonly source = `${this.program}.c`;

  constructor() {
    for (const part of ["bin", "lib"]) {
      files.cpSync(join(BUILD, part), join(this.root, part), { recursive: true });
    }
    files.copyFileSync(join(REPOSITORY, "tests/programs/two_acts.c"), this.source);
    execFileSync("gcc", [...FLAGS, this.source, "-o", this.program]);
    const image = files.readFileSync(this.program, "latin1");
    const renamed = image.replaceAll("function_with_a_hostile_name", MARKUP);
    files.writeFileSync(this.program, renamed, "latin1");
    execFileSync("chmod", ["-R", "a+rX", this.root]);
  }

  /** Builds tests/programs/NAME.c, and returns the program's path. */
  compile(name: string, ...flags: string[]): string {
    return this.build("gcc", name, [...FLAGS, ...flags]);
  }

  /** Builds this program of tests/programs with Open MPI, and returns its path. */
  buildWithMpi(name: string): string {
    return this.build("mpicc.openmpi", name, ["-O2", "-g"]);
  }

  /** From a copy of the source, since the user may be unable to read the checkout. */
  private build(compiler: string, name: string, flags: string[]): string {
    const program = join(this.root, name);
    const programs = join(REPOSITORY, "tests/programs");
    files.copyFileSync(join(programs, `${name}.c`), `${program}.c`);
    execFileSync(compiler, [...flags, `-I${programs}`, `${program}.c`, "-o", program]);
    execFileSync("chmod", ["a+rX", program, `${program}.c`]);
    return program;
  }

  remove(): void {
    files.rmSync(this.root, { recursive: true });
  }

  /** A folder of the user's, which serves as both home and data directory. */
  newFolder(): string {
    const folder = files.mkdtempSync(join(this.root, "home-"));
    if (USER) files.chownSync(folder, USER.uid, USER.gid);
    return folder;
  }

  private options(folder: string) {
    return { ...USER, cwd: folder, env: { PATH: "/usr/bin:/bin", HOME: folder, LANG: "C.UTF-8" } };
  }

  run(folder: string, ...words: string[]): string {
    const options = { ...this.options(folder), timeout: TIMEOUT_MS };
    return execFileSync(this.binary, words, { ...options, encoding: "utf8", stdio: "pipe" });
  }

  report(folder: string, ...words: string[]): Record<string, string | number>[] {
    return JSON.parse(this.run(folder, "report", ...words, "--format", "json"));
  }

  async serve(folder: string, ...words: string[]): Promise<Server> {
    const child = spawn(this.binary, ["serve", folder, ...words], this.options(folder));
    const exited = once(child, "exit").then(([status]) => status);
    let printed = "";
    const invitation = await new Promise<string>((found, fail) => {
      const read = (piece: Buffer): void => {
        printed += piece;
        const address = /(https:\S+one-time-token=\w+)\n/.exec(printed)?.[1];
        if (address) found(address);
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.on("close", () => fail(new Error(`The server printed no address:\n${printed}`)));
    });
    return { origin: new URL(invitation).origin, invitation, exited, process: child };
  }
}
