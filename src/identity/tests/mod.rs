mod fingerprint;
mod keys;
