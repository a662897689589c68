//! What Linux says about a process.

use std::fs::{read_dir, read_to_string};

fn figure(status: &str, name: &str) -> f64 {
    status.split_once(&format!("\n{name}:")).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// One of each thread's files.
fn of_threads(pid: u32, file: &str) -> impl Iterator<Item = String> {
    read_dir(format!("/proc/{pid}/task"))
        .unwrap()
        .filter_map(move |task| read_to_string(task.ok()?.path().join(file)).ok())
}

pub fn resident_kb(pid: u32) -> f64 {
    figure(&read_to_string(format!("/proc/{pid}/status")).unwrap(), "VmRSS")
}

pub fn peak_kb(pid: u32) -> f64 {
    figure(&read_to_string(format!("/proc/{pid}/status")).unwrap(), "VmHWM")
}

pub fn descriptors(pid: u32) -> usize {
    read_dir(format!("/proc/{pid}/fd")).unwrap().count()
}

/// How often its threads have gone to sleep, and so been woken.
pub fn wake_ups(pid: u32) -> f64 {
    of_threads(pid, "status").map(|status| figure(&status, "voluntary_ctxt_switches")).sum()
}

pub fn cpu_ms(pid: u32) -> f64 {
    // The fields after the program's name; the two are user and system time, in hundredths of a second.
    let stat = read_to_string(format!("/proc/{pid}/stat")).unwrap();
    stat.rsplit_once(')')
        .unwrap()
        .1
        .split_whitespace()
        .skip(11)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap() * 10.0)
        .sum()
}
