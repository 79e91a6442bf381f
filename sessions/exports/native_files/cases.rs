//! Answers the request that begins each line of a task's cases.tsv, and has judge.py compare the answers.

use std::io::Write;
use std::process::{Command, Stdio};

pub fn replay(folder: &str, answer: fn(&str) -> String) {
    let mut answers = String::new();
    for line in std::fs::read_to_string(format!("{folder}/cases.tsv")).expect("there are no cases").lines() {
        let request = line.split('\t').next().unwrap_or_default();
        let said = std::panic::catch_unwind(|| answer(request)).unwrap_or_else(|_| String::from("a panic"));
        answers += &(said.replace('\n', " ") + "\n");
    }
    let mut command = Command::new("python3");
    command.args(["judge.py", folder]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut judge = command.spawn().expect("python3 is needed, to compare the answers");
    judge.stdin.take().unwrap().write_all(answers.as_bytes()).expect("judge.py did not take the answers");
    let done = judge.wait_with_output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
}
