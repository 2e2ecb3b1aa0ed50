mod a2a;
mod client;
#[cfg(unix)]
mod edits;
mod guards;
mod jobs;
