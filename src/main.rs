fn main() -> std::process::ExitCode {
    tilefarm::command_line()
}
