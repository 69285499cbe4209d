// nginx in front of a service, with TLS and at a sub-path, set up as docs/operating.md says.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const TEMPORARY_PATHS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/** Starts nginx, and returns the dashboard's address, its certificate, and a way to stop it. */
export async function startNginx(executable, { folder, url }) {
  const certificate = join(folder, "certificate.pem");
  const request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem";
  const subject = "-subj /CN=ranksweep -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", `${request} ${subject}`.split(" "), { cwd: folder, stdio: "pipe" });
  const port = await freePort();
  const settings = `
    daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off;
      ${TEMPORARY_PATHS.map((name) => `${name}_temp_path .;`).join(" ")}
      server {
        listen 127.0.0.1:${port} ssl http2;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        location = /bench { return 301 /bench/; }
        location /bench/ {
          if ($request_uri ~ ^/bench(?<rest>/.*)) { proxy_pass ${url}$rest; }
          client_max_body_size 0;
        }
      }
    }`;
  await writeFile(join(folder, "nginx.conf"), settings);
  const args = ["-p", folder, "-c", "nginx.conf", "-e", "nginx.log"];
  const nginx = spawn(executable, args, { stdio: "inherit" });
  while (!(await isListening(port))) {
    if (nginx.exitCode !== null) throw new Error("nginx did not start");
    await sleep(50);
  }
  const stop = () => nginx.kill() && once(nginx, "exit");
  return { url: `https://127.0.0.1:${port}/bench`, certificate, stop };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function isListening(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}
