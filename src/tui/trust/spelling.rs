//! Text from a workspace, spelled so that every character of it can be seen.

/// More spaces than this in a row are counted, so that they cannot push the rest out of sight.
const MOST_SPACES: usize = 3;

/// `text` in printable ASCII. Any other letter could be invisible, or could reorder its neighbours.
pub fn spelled(text: &str) -> String {
    let mut spelled = String::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        let spaces = rest.len() - rest.trim_start_matches(' ').len();
        if spaces > MOST_SPACES {
            spelled += &format!("\\{{{spaces} spaces}}");
            rest = &rest[spaces..];
            continue;
        }
        match next {
            '\'' | '"' => spelled.push(next),
            _ => spelled.extend(next.escape_default()),
        }
        rest = &rest[next.len_utf8()..];
    }
    spelled
}

/// One word of a command line, in quotes if its ends could be mistaken.
pub fn word(text: &str) -> String {
    let spelled = spelled(text);
    if !text.is_empty() && !text.contains([' ', '\'', '"']) {
        spelled
    } else if text.contains('\'') {
        format!("\"{}\"", spelled.replace('"', "\\\""))
    } else {
        format!("'{spelled}'")
    }
}
