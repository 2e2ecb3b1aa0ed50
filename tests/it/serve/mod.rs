//! The HTTP and A2A server.
