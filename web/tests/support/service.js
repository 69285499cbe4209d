// A real service on a data folder of its own, with a copy of the settings and programs in ../fixtures.

import { spawn } from "node:child_process";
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
  async start() {
    this.folder ??= await mkdtemp(join(tmpdir(), "ranksweep-web-"));
    await cp(FIXTURES, this.folder, { recursive: true, force: false });
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const words = [
      "serve",
      "--data",
      join(this.folder, "data"),
      "--config",
      join(this.folder, "ranksweep.toml"),
      "--listen",
      listen,
    ];
    this.child = spawn(BINARY, words, {
      env: { ...process.env, RANKSWEEP_LOCK_DIR: this.folder },
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.ended = once(this.child, "exit");
    // The tests use the links as a person gets them.
    const links = [];
    for await (const line of createInterface(this.child.stdout)) {
      const found = /(http\S+)\/#token=(\S+)/.exec(line);
      if (found && links.push(found) === 2) break;
    }
    if (links.length < 2) throw new Error("the service printed no links");
    [[, this.url, this.token], [, , this.readToken]] = links;
  }

  async stop() {
    this.child.kill();
    await this.ended;
  }

  async remove() {
    await this.stop();
    await rm(this.folder, { recursive: true });
  }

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

  /** Runs an experiment to its end, and gives its report. */
  async run(experiment) {
    let { id, state } = await this.api("/experiments", experiment);
    while (state === "queued" || state === "running") {
      ({ state } = await this.api(`/experiments/${id}?wait=end`));
    }
    return this.api(`/experiments/${id}/report`);
  }

  importRows(header, rows) {
    return this.api("/import?format=csv&unit=s&better=lower", [header, ...rows].join("\n"));
  }
}

/** An experiment of the fixture's program. Its launcher starts far quicker than MPI does. */
export function solver(name, sweep = {}, rest = {}) {
  const run = { launcher: "rack", launches: 1, ...rest.run };
  return { name, sweep: { kernel: "solver", ranks: 1, ...sweep }, ...rest, run };
}
