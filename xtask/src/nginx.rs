//! One nginx process, with its files in a world's home.

use testkit::{Process, World, eventually};
use tokio::process::Command;

/// `nginx` is its command so far. `site` goes into the `http` block, and must listen on `port`.
pub async fn start(world: &World, nginx: &mut Command, port: u16, site: &str) -> Process {
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path .;"))
        .concat();
    let http = format!("http {{ access_log off; keepalive_requests 100000000; {temporary} {site} }}");
    let file = format!("nginx-{port}.conf");
    world.write(
        &file,
        format!(
            "daemon off; master_process off; pid {port}.pid; events {{ worker_connections 4096; }} {http}"
        ),
    );
    let process = Process::start(nginx.args(["-e", "stderr", "-c", &file, "-p"]).arg(world.path("")));
    eventually("nginx", async || tokio::net::TcpStream::connect(("127.0.0.1", port)).await.ok()).await;
    process
}
