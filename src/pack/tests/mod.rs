mod reuse;
mod tracing;
