//! Any SMT-LIB solver, as a command.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use negzero_process::Session;
use negzero_term::smt::{Dialect, Query};
use negzero_term::{Graph, Kind};
use rustc_hash::FxHashMap;

use super::process::failure;
use super::{Budget, Reason, Reply};

/// The most output that is read for each unknown of a model.
const BYTES_FOR_A_VALUE: usize = 256;

pub fn solve(words: &[String], query: &Query, budget: &Budget, memory_mib: Option<u32>) -> Reply {
    let mut file = tempfile::Builder::new().suffix(".smt2").tempfile()?;
    file.write_all(query.script().as_bytes())?;
    let mut command = Command::new(&words[0]);
    // After `unsat`, a solver complains about being asked for values.
    command.args(&words[1..]).arg(file.path());
    command.stderr(Stdio::null());

    let process = Session::start(&mut command, memory_mib)?;

    // An error is printed ahead of the answer, so only the first line can be trusted as one.
    let Some(first) = process.line(budget.deadline)? else {
        return Err(failure(process));
    };
    match first.trim() {
        "unsat" => return Ok(None),
        "sat" => {}
        other => return Err(Reason::Failed(format!("it answered `{other:.200}`"))),
    }
    let mut model = String::new();
    while model.len() < BYTES_FOR_A_VALUE * query.unknowns.len()
        && let Some(line) = process.line(budget.deadline)?
    {
        model += &line;
    }
    let values = read_values(&model);
    let value = |(_, name): &(_, String)| values.get(name.as_str()).copied();
    let values: Option<Vec<u64>> = query.unknowns.iter().map(value).collect();
    let incomplete = || Reason::Failed("it gave an incomplete model".into());
    values.map(Some).ok_or_else(incomplete)
}

/// The pairs that `get-value` prints, with values as `#b101`, `#x5` or `(_ bv5 3)`.
pub(super) fn read_values(model: &str) -> FxHashMap<&str, u64> {
    let is_gap = |letter: char| letter.is_whitespace() || "()_".contains(letter);
    let words: Vec<&str> = model
        .split(is_gap)
        .filter(|word| !word.is_empty())
        .collect();
    let pairs = words.windows(2).filter_map(|pair| {
        let (prefix, digits) = pair[1].split_at_checked(2)?;
        let radix = match prefix {
            "#b" => 2,
            "bv" => 10,
            "#x" => 16,
            _ => return None,
        };
        Some((pair[0], u64::from_str_radix(digits, radix).ok()?))
    });
    pairs.collect()
}

/// Checks that the command is a solver, so that a wrong one is refused before any check.
pub fn try_out(words: &[String]) -> Result<(), Reason> {
    let graph = Graph::new();
    let x = graph.variable("x", Kind::Input, 8);
    let five = graph.equals(x, 5);
    let impossible = graph.and(five, graph.equals(x, 6));
    let budget = Budget {
        rlimit: 0,
        deadline: Some(Instant::now() + Duration::from_secs(30)),
    };
    for (goal, expected) in [(five, Some(vec![5])), (impossible, None)] {
        let query = Query::new(&graph, goal, Dialect::Standard);
        if solve(words, &query, &budget, None)? != expected {
            return Err(Reason::Failed("it got a trivial query wrong".into()));
        }
    }
    Ok(())
}
