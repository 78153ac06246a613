//! What users and their programs rely on: commands, installing, and what earlier releases stored.

mod commands;
mod costs;
mod image_versions;
mod install;
mod python;
mod scripts;
mod upgrade;
