//! Splits a shell script into its words, far enough to tell which files it names.

pub(super) enum Token {
    Word(String),
    /// The word after a `>`.
    Output(String),
    /// The end of one command, such as a `;` or a `|`.
    End,
}

/// Whether `command` is more than one program with its arguments.
pub fn needs_shell(command: &str) -> bool {
    let tokens = tokens(command.trim());
    let mut all_but_the_end = tokens.iter().rev().skip(1);
    all_but_the_end.any(|token| !matches!(token, Token::Word(_)))
}

/// Never fails, since the text may be in another language. Nothing is expanded.
pub(super) fn tokens(script: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut is_output = false;
    let mut characters = script.chars().chain(['\n']);
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => word.extend(characters.next()),
            (None, '\'' | '"') => quote = Some(character),
            (None, ' ' | '\t' | '<' | '>' | '\n' | ';' | '|' | '&' | '(' | ')' | '`') => {
                if !word.is_empty() {
                    let word = std::mem::take(&mut word);
                    tokens.push(if std::mem::take(&mut is_output) {
                        Token::Output(word)
                    } else {
                        Token::Word(word)
                    });
                }
                match character {
                    '>' => is_output = true,
                    ' ' | '\t' | '<' => {}
                    // This is the `&` of `2>&1`.
                    _ if is_output => {}
                    _ => tokens.push(Token::End),
                }
            }
            _ => word.push(character),
        }
    }
    tokens
}
