mod changing;
mod reuse;
mod tracing;
