fn main() -> std::process::ExitCode {
    ranksweep::edges::cli::main()
}
