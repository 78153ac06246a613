//! What an installation needs besides the binary, which carries or generates all of it.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use crate::cli::exit::{CommandResult, EXIT_CODES};
use crate::cli::terminal::console;
use crate::job;
use crate::node::{Failure, Status};
use crate::storage;

#[derive(clap::Subcommand)]
pub enum Setup {
    /// Download a library or a program that some jobs need. Nothing else ever uses the network
    #[command(subcommand)]
    Fetch(Fetch),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each command
    Man {
        /// The folder for all the pages, such as /usr/local/share/man/man1
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
    /// Print the JSON Schema of manifests, for editors
    Schema,
}

#[derive(clap::Subcommand)]
pub enum Fetch {
    /// NVIDIA's run-time compiler, which a GPU needs unless the CUDA toolkit is installed
    Nvrtc {
        /// The version of CUDA [default: the one that suits this node, if it needs any]
        #[arg(value_parser = ["12", "13"])]
        cuda: Option<String>,
    },
    /// Intel Open Image Denoise, for jobs with `denoise: true`
    Oidn,
    /// Blender as a Python module, for jobs whose scene is a .blend
    Blender {
        /// Its release, such as 4.5 or 5.0.1 [default: 5.0]
        release: Option<String>,
    },
    /// Pixar's USD and MaterialX as Python modules, for stages and .mtlx files
    Usd,
}

impl Setup {
    /// `all` is the whole command line's definition.
    pub fn run(self, all: &clap::Command) -> CommandResult {
        match self {
            Setup::Fetch(Fetch::Nvrtc { cuda }) => {
                return exec_script(include_str!("../../../scripts/setup/get_nvrtc.sh"), cuda);
            }
            Setup::Fetch(Fetch::Oidn) => return exec_script(include_str!("../../../scripts/setup/get_oidn.sh"), None),
            Setup::Fetch(Fetch::Blender { release }) => {
                return exec_script(include_str!("../../../scripts/setup/get_blender.sh"), release);
            }
            Setup::Fetch(Fetch::Usd) => return exec_script(include_str!("../../../scripts/setup/get_usd.sh"), None),
            Setup::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut public_commands(all), "tilefarm", &mut script);
                console::text(&String::from_utf8_lossy(&script));
            }
            Setup::Man { to: None } => console::text(&man_page(&public_commands(all))),
            Setup::Man { to: Some(folder) } => {
                let mut commands = public_commands(all).disable_help_subcommand(true);
                commands.build();
                write_man_pages(&commands, &folder).map_err(|error| Failure::new(Status::CannotWrite, error))?;
            }
            Setup::Schema => console::text(&format!("{:#}\n", job::schema())),
        }
        Ok(Status::Done)
    }
}

fn exec_script(script: &str, argument: Option<String>) -> CommandResult {
    let error = std::process::Command::new("bash").args(["-c", script, "tilefarm fetch"]).args(argument).exec();
    Err(Failure::new(Status::FrameFailed, format!("cannot run bash: {error}; install it")))
}

/// Completions would offer hidden commands too.
fn public_commands(all: &clap::Command) -> clap::Command {
    let public = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let about = all.get_about().cloned().unwrap_or_default();
    let top = clap::Command::new("tilefarm").version(env!("CARGO_PKG_VERSION")).about(about).after_help(EXIT_CODES);
    top.subcommand_required(true).subcommands(public)
}

fn man_page(command: &clap::Command) -> String {
    let mut page = Vec::new();
    let man = clap_mangen::Man::new(command.clone()).source(concat!("tilefarm ", env!("CARGO_PKG_VERSION")));
    man.render(&mut page).expect("memory takes any write");
    String::from_utf8_lossy(&page).into()
}

fn write_man_pages(command: &clap::Command, folder: &std::path::Path) -> storage::Result<()> {
    let name = command.get_display_name().unwrap_or(command.get_name());
    storage::write(&folder.join(format!("{name}.1")), &[man_page(command)])?;
    command.get_subcommands().try_for_each(|inner| write_man_pages(inner, folder))
}
