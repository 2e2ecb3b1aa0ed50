mod a2a;
mod client;
mod guards;
mod jobs;
