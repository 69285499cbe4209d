// A real service in a temporary folder, with a copy of the settings and programs in ../fixtures.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

const BINARY = resolve(
  process.env.RANKSWEEP ?? join(import.meta.dirname, "../../../target/debug/ranksweep"),
);
const FIXTURES = join(import.meta.dirname, "../fixtures");

export class Service {
  /** Starts the service. After `stop`, it starts again with the same data and address. */
  async start() {
    this.folder ??= await mkdtemp(join(tmpdir(), "ranksweep-web-"));
    await cp(FIXTURES, this.folder, { recursive: true, force: false });
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const dataFolder = join(this.folder, "data");
    const settingsFile = join(this.folder, "ranksweep.toml");
    const args = ["serve", "--data", dataFolder, "--config", settingsFile, "--listen", address];
    this.serverProcess = spawn(BINARY, args, {
      env: { ...process.env, RANKSWEEP_LOCK_DIR: this.folder },
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.exited = once(this.serverProcess, "exit");
    const [fullLink, readOnlyLink] = await readPrintedLinks(this.serverProcess.stdout);
    this.url = fullLink.url;
    this.token = fullLink.token;
    this.readToken = readOnlyLink.token;
  }

  /** The address at which a browser finds the dashboard. */
  get pageUrl() {
    return this.proxy?.url ?? this.url;
  }

  async stop() {
    this.serverProcess.kill();
    await this.exited;
  }

  async remove() {
    await Promise.all([this.stop(), this.proxy?.stop()]);
    await rm(this.folder, { recursive: true });
  }

  /** Calls a route, and returns its JSON or text. It throws if the service refuses. */
  async api(path, body, method = body === undefined ? "GET" : "POST") {
    const isJson = typeof body === "object";
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: {
        authorization: `Bearer ${this.token}`,
        "content-type": isJson ? "application/json" : "text/plain",
        // A kept connection would not survive a restart.
        connection: "close",
      },
      body: isJson ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path}: ${text}`);
    return response.headers.get("content-type") === "application/json" ? JSON.parse(text) : text;
  }

  /** Runs an experiment to its end, and returns its report. */
  async run(experiment) {
    let { id, state } = await this.api("/experiments", experiment);
    while (state === "queued" || state === "running") {
      ({ state } = await this.api(`/experiments/${id}?wait=end`));
    }
    return this.api(`/experiments/${id}/report`);
  }

  /** Runs an experiment's text from the command line of the data folder's owner. */
  runAsOwner(source) {
    const args = ["run", "-", "--json", "--data", join(this.folder, "data")];
    return JSON.parse(execFileSync(BINARY, args, { input: source, cwd: this.folder }));
  }

  /** Runs a command in the service's folder, and throws if it fails. */
  command(args) {
    const allArgs = [...args.map(String), "--data", "data"];
    execFileSync(BINARY, allArgs, { cwd: this.folder, stdio: "pipe" });
  }

  /** Imports CSV rows as times in seconds. */
  importRows(header, rows) {
    return this.api("/import?format=csv&unit=s&better=lower", [header, ...rows].join("\n"));
  }
}

/** Reads the two links that the service prints, so that tests sign in as a person does. */
async function readPrintedLinks(stdout) {
  const links = [];
  for await (const line of createInterface(stdout)) {
    const match = /(?<url>http\S+)\/#token=(?<token>\S+)/.exec(line);
    if (match) links.push(match.groups);
    if (links.length === 2) return links;
  }
  throw new Error("the service printed no links");
}

/**
 * Returns an experiment that runs the program in ../fixtures. Its launcher is a stand-in that
 * starts far quicker than MPI does.
 */
export function solver(name, sweepKeys = {}, otherKeys = {}) {
  const sweep = { kernel: "solver", ranks: 1, ...sweepKeys };
  const run = { launcher: "rack", launches: 1, ...otherKeys.run };
  return { name, sweep, ...otherKeys, run };
}
