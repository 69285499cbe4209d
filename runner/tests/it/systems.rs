//! Systems unlike the one that runs the tests: shared file systems, old kernels, private authorities.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use rustix::fs::{FlockOperation, fcntl_lock};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::json;

use crate::support::*;

fn lock_file(app: &App, name: &str) -> File {
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    options.open(app.path("data").join(name)).unwrap()
}

/// Takes the one lock that another host of a GPFS cluster would be seen to hold.
fn lock_as_another_host(app: &App) -> Option<File> {
    let file = lock_file(app, "hosts.lock");
    fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive).ok()?;
    Some(file)
}

/// Takes the one lock that the first release knows.
fn lock_as_first_release(app: &App) -> Option<File> {
    let file = lock_file(app, "owner.lock");
    file.try_lock().ok()?;
    Some(file)
}

#[test]
fn either_lock_alone_keeps_a_command_out_and_an_owner_holds_both() {
    let app = App::new();
    let advert = json!({
        "url": "", "token": "", "read_token": "", "host": "login2", "pid": 7, "serving": true
    });
    for lock in [lock_as_another_host, lock_as_first_release] {
        app.write("data/owner.lock", advert.to_string());
        let held = lock(&app).unwrap();
        app.cli("list").refuses("in use on login2");
        drop(held);
        app.cli("list").exits(0);
    }

    let server = app.serve();
    server.ends(server.submit(&study("clock", "", 1)), "passed");
    app.cli("backup copy.db").exits(0);
    assert!(lock_as_another_host(&app).is_none());
    assert!(lock_as_first_release(&app).is_none());
    server.kill();
    assert!(lock_as_another_host(&app).is_some());
}

/// Runs a test on a thread whose children get ENOSYS from each call that came after Linux 5.0.
///
/// Among them are `pidfd_open`, `pidfd_send_signal` and `clone3`. All architectures number them alike.
fn on_an_old_kernel(test: fn()) {
    let newer_calls = (424..=470).map(|number| (number, Vec::new())).collect();
    let missing = SeccompAction::Errno(rustix::io::Errno::NOSYS.raw_os_error() as u32);
    let architecture = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new(newer_calls, SeccompAction::Allow, missing, architecture);
    let program = BpfProgram::try_from(filter.unwrap()).unwrap();
    let thread = std::thread::spawn(move || {
        seccompiler::apply_filter(&program).unwrap();
        let opened = rustix::process::pidfd_open(
            rustix::process::getpid(),
            rustix::process::PidfdFlags::empty(),
        );
        assert_eq!(opened.unwrap_err(), rustix::io::Errno::NOSYS);
        test();
    });
    thread.join().unwrap();
}

#[test]
fn without_pidfds_launches_run_and_nothing_of_them_is_left() {
    on_an_old_kernel(|| {
        let app = App::new();
        let leave_behind = "setsid sleep 600 </dev/null >/dev/null 2>&1 &";
        app.program("forker", &format!("{leave_behind}\necho time=1"), "");
        app.program(
            "stuck",
            &format!("{leave_behind}\nexec \"$HERE/waiter\""),
            "",
        );
        app.run(&study("forker", "", 2), 0);
        assert_eq!(app.strays(), [""; 0]);

        let server = app.serve();
        let id = server.submit(&study("stuck", "", 1));
        app.wait_for_starts(1);
        server.kill();
        assert_ne!(app.strays(), [""; 0]);
        app.cli(&format!("cancel {id}")).exits(0);
        assert_eq!(app.strays(), [""; 0]);
    });
}

/// Makes an authority, and a certificate for `localhost` that it has signed.
const MAKE_CERTIFICATES: &str = "
    new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
    $new -subj /CN=Site -keyout authority.key -out authority.pem
    $new -subj /CN=localhost -keyout site.key -out site.pem -CA authority.pem -CAkey authority.key \
        -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";

/// Passes TLS connections on to the port of its argument, and prints its own port.
const TLS_PROXY: &str = "
import asyncio, ssl, sys

async def copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
        await writer.drain()
    writer.close()

async def relay(reader, writer):
    inner_reader, inner_writer = await asyncio.open_connection('127.0.0.1', sys.argv[1])
    await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer), return_exceptions=True)

async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain('site.pem', 'site.key')
    server = await asyncio.start_server(relay, '127.0.0.1', 0, ssl=context)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()

asyncio.run(main())
";

struct TlsProxy {
    process: Child,
    url: String,
}

impl TlsProxy {
    /// Its authority is the file `authority.pem`.
    fn before(port: &str, app: &App) -> Self {
        let made = app.process("sh").args(["-ec", MAKE_CERTIFICATES]).output();
        Ran::from(made.unwrap()).exits(0);
        let mut command = app.process("python3");
        command.args(["-c", TLS_PROXY, port]).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = format!("https://localhost:{}", lines.next().unwrap().unwrap());
        Self { process, url }
    }
}

impl Drop for TlsProxy {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn server_and_push_trust_the_authorities_of_the_system_and_no_others() {
    let (app, shared) = (App::new(), App::new());
    let server = shared.serve();
    let proxy = TlsProxy::before(server.url.rsplit(':').next().unwrap(), &app);
    app.run(&study("clock", "", 1), 0);
    for line in ["push 1 --to", "show 1 --server"] {
        let mut command = app.command(&format!("{line} {}", proxy.url));
        command.env("RANKSWEEP_TOKEN", &server.token);
        command.env("RANKSWEEP_PUSH_TOKEN", &server.token);
        Ran::from(command.output().unwrap()).refuses("UnknownIssuer");
        command.env("SSL_CERT_FILE", app.path("authority.pem"));
        Ran::from(command.output().unwrap()).exits(0);
    }
}

#[test]
fn a_webhook_is_called_once_the_system_trusts_its_authority() {
    let app = App::new();
    let receiver = TcpListener::bind("127.0.0.1:0").unwrap();
    receiver.set_nonblocking(true).unwrap();
    let proxy = TlsProxy::before(&receiver.local_addr().unwrap().port().to_string(), &app);
    app.settings(&format!("[webhooks.chat]\nurl = '{}/hook'", proxy.url));
    let script = r#"echo time=1; [ -e "$HERE/broken" ] || echo PASSED"#;
    app.program("solver", script, "expect = 'PASSED'");
    app.write("trusted.pem", "");
    let mut command = app.command("serve --listen 127.0.0.1:0");
    command.env("SSL_CERT_FILE", app.path("trusted.pem"));
    command
        .env("NO_PROXY", "localhost")
        .env("no_proxy", "localhost");
    command.stderr(File::create(app.path("log")).unwrap());
    let server = Server::start(command);

    server.ends(server.submit(&study("solver", "", 1)), "passed");
    app.write("broken", "");
    for _ in 0..2 {
        server.ends(server.submit(&study("solver", "", 1)), "failed");
    }
    eventually("the certificate is refused", || {
        app.read("log")
            .contains("check its certificate")
            .then_some(())
    });
    app.write("trusted.pem", app.read("authority.pem"));
    let (call, _) = eventually("the webhook is called", || receiver.accept().ok());
    let first_line = BufReader::new(call).lines().next().unwrap().unwrap();
    assert_eq!(first_line, "POST /hook HTTP/1.1");
}
