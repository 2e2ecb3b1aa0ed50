//! What model servers send, and what they are sent.
