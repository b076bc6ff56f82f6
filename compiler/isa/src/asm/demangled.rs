//! Listings whose C++ names were demangled, as Compiler Explorer and `llvm-cxxfilt` leave them.

/// Demanglers differ in their spaces.
fn plain(name: &str) -> String {
    name.replace([' ', '"'], "")
}

/// The demangled name that a line defines, if it is such a label.
fn label(line: &str) -> Option<&str> {
    let code = line.split(';').next()?.trim_end().strip_suffix(':')?;
    let name = match code
        .trim_start_matches(|it: char| it.is_ascii_hexdigit())
        .strip_prefix(" <")
    {
        Some(symbol) => symbol.strip_suffix('>')?,
        None => code,
    };
    (name.contains('(') && !name.starts_with(char::is_whitespace) && !name.ends_with(".kd"))
        .then_some(name)
}

pub(super) fn has_labels(text: &str) -> bool {
    text.lines().any(|line| label(line).is_some())
}

/// `text`, with each label that is one of the `mangled` names spelled as that name.
pub(super) fn remangled(text: &str, mangled: &[&str]) -> String {
    let demangled = |&name: &&str| {
        Some(plain(
            &cpp_demangle::Symbol::new(name).ok()?.demangle().ok()?,
        ))
    };
    let names = Vec::from_iter(
        mangled
            .iter()
            .filter_map(|name| Some((demangled(name)?, *name))),
    );
    let mut labels = Vec::from_iter(text.lines().filter_map(label));
    // One name may end another.
    labels.sort_by_key(|it| std::cmp::Reverse(it.len()));
    labels.into_iter().fold(text.to_owned(), |text, label| {
        match Vec::from_iter(names.iter().filter(|it| it.0 == plain(label)))[..] {
            [(_, name)] => text.replace(label, name),
            _ => text,
        }
    })
}
