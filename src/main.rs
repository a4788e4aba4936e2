//! The `spikecheck` program.

fn main() -> std::process::ExitCode {
    spikecheck::cli::main()
}
