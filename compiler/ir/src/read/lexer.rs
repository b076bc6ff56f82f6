//! Tokens of IR text.

use std::borrow::Cow;

use logos::Logos;

use super::ParseError;
use crate::limits::MAX_TOKENS;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(subpattern name = r#"[-a-zA-Z$._0-9]+|"[^"]*""#)]
pub(super) enum Kind {
    #[regex(r"[ \t\r\n]+", logos::skip)]
    #[token(";", |lexer| skip_to(lexer, |rest| rest.bytes().position(|b| b == b'\n' || b == b'\r')))]
    #[token("/*", |lexer| skip_to(lexer, |rest| rest.find("*/").map(|end| end + 2)))]
    /// Never produced by the lexer: it stands past the last token.
    End,
    #[regex(r"%(?&name)")]
    Local,
    #[regex(r"@(?&name)")]
    Global,
    #[regex(r"![-a-zA-Z$._0-9\\]+")]
    Metadata,
    /// An attribute group or a debug record.
    #[regex(r"#[a-z_0-9]+")]
    Hash,
    /// A keyword, a number, a comdat or a summary entry.
    #[regex(r#"[-+a-zA-Z$._0-9^]+|\$"[^"]*""#)]
    Word,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex(r"[(\[{<]")]
    Open,
    #[regex(r"[)\]}>]")]
    Close,
    #[regex(r"[=,*!|:]")]
    Mark,
}

fn skip_to(lexer: &mut logos::Lexer<Kind>, end: fn(&str) -> Option<usize>) -> logos::Skip {
    let rest = lexer.remainder();
    lexer.bump(end(rest).unwrap_or(rest.len()));
    logos::Skip
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub offset: u32,
    pub line: u32,
}

impl<'s> Token<'s> {
    /// A string's contents, or a name without its sigil, with escapes decoded.
    pub fn name(&self) -> Cow<'s, str> {
        let text = self.text.strip_prefix(['%', '@']).unwrap_or(self.text);
        let text = text.trim_matches('"');
        if !text.contains('\\') {
            return text.into();
        }
        let (mut bytes, mut rest) = (Vec::new(), text);
        while let Some((before, after)) = rest.split_once('\\') {
            let code = after
                .get(..2)
                .and_then(|hex| u8::from_str_radix(hex, 16).ok());
            bytes.extend(before.bytes().chain([code.unwrap_or(b'\\')]));
            rest = if code.is_some() {
                &after[2..]
            } else {
                after.strip_prefix('\\').unwrap_or(after)
            };
        }
        bytes.extend(rest.bytes());
        String::from_utf8_lossy(&bytes).into_owned().into()
    }
}

/// The tokens of `text`, with `End` last.
pub(super) fn tokenize(text: &str) -> Result<Vec<Token<'_>>, ParseError> {
    let (mut tokens, mut line, mut counted) = (Vec::new(), 1, 0);
    let end = (Ok(Kind::End), text.len()..text.len());
    for (kind, span) in Kind::lexer(text).spanned().chain([end]) {
        line += text[counted..span.start]
            .bytes()
            .filter(|&byte| byte == b'\n')
            .count() as u32;
        counted = span.start;
        let Ok(kind) = kind else {
            let rest = &text[span.start..];
            let message = match rest.trim_start_matches(['%', '@']).starts_with('"') {
                true => "this string has no closing quote".to_owned(),
                false => format!(
                    "unexpected character {:?}",
                    rest.chars().next().unwrap_or(' ')
                ),
            };
            return Err(ParseError::at(text, span.start, message));
        };
        if tokens.len() > MAX_TOKENS {
            let message = format!("the file has more than {MAX_TOKENS} tokens");
            return Err(ParseError::at(text, span.start, message));
        }
        tokens.push(Token {
            kind,
            offset: span.start as u32,
            text: &text[span],
            line,
        });
    }
    Ok(tokens)
}
