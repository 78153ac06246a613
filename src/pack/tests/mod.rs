mod changing;
mod far;
mod reuse;
mod tracing;
