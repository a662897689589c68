//! The simple commands that a shell script would run, as far as its text shows.

mod syntax;
mod word;
mod wrappers;

pub use self::word::Word;

/// Scripts inside scripts, and wrappers around wrappers.
const MAX_DEPTH: usize = 40;
/// The bytes that are read and kept over all levels, since each level repeats those inside it.
const BUDGET: usize = 8 << 20;
/// What keeping a word costs beyond its text.
const WORD_OVERHEAD: usize = 64;

#[derive(Default)]
pub struct Script {
    pub commands: Vec<Command>,
    /// The files that output is redirected to.
    pub writes: Vec<Word>,
    /// It changes what a program's name means, as by setting `PATH`.
    pub redefines_programs: bool,
    /// Why it may run something that is not among `commands`.
    pub doubt: Option<Doubt>,
    /// Its text without quotes, to tell what its variables may hold.
    unquoted: String,
    spent: usize,
    /// What it prints, which is a script too if a shell reads a pipe.
    printed: Vec<String>,
    runs_its_input: bool,
}

pub struct Command {
    /// The program, then its arguments; never empty.
    pub words: Vec<Word>,
    /// A here-document or here-string.
    pub input: Option<Word>,
    pub role: Role,
    /// The index of the command that runs this one.
    pub wrapper: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Runs,
    /// It does nothing but run the commands that name it as their wrapper.
    Wraps,
    /// A guess, such as at the command in `docker exec box terraform apply`.
    MayRun,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    Syntax,
    Size,
    ComputedProgram,
    ComputedScript,
}

impl Doubt {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Syntax => "The command cannot be parsed, so the rules cannot be checked.",
            Self::Size => "The command is too long or too deeply nested for the rules to be checked.",
            Self::ComputedProgram => "The command names a program by a variable or a pattern.",
            Self::ComputedScript => "The command runs a script that is put together as it runs.",
        }
    }
}

/// Where in a script a piece of it is.
#[derive(Clone, Copy, Default)]
struct Context {
    depth: usize,
    wrapper: Option<usize>,
    is_guess: bool,
}

/// What a command's standard input is.
#[derive(Clone, Default)]
enum Input {
    /// Perhaps a pipe.
    #[default]
    Inherited,
    /// The same, passed on by `ssh` or the like.
    Forwarded,
    File,
    Text(Word),
}

impl Script {
    pub fn parse(text: &str) -> Self {
        Self::new(text, Context::default())
    }

    /// For text that may be no shell command at all.
    pub fn guess(text: &str) -> Self {
        let mut script = Self::new(text, Context { is_guess: true, ..Context::default() });
        script.doubt.take_if(|doubt| *doubt == Doubt::Syntax);
        script
    }

    fn new(text: &str, context: Context) -> Self {
        let mut script = Self { unquoted: text.replace(['\'', '"', '\\'], ""), ..Self::default() };
        script.read(text, context);
        script.read_printed();
        script
    }

    /// The words that its text holds anywhere, as in `flag=--force` or `${flag:---force}`.
    pub fn mentions(&self) -> impl Iterator<Item = &str> {
        let ends_word = |c: char| c.is_whitespace() || "=;&|(){}<>,`$".contains(c);
        self.unquoted.split(ends_word).flat_map(|piece| piece.split(":-")).filter(|word| !word.is_empty())
    }

    fn read(&mut self, text: &str, context: Context) {
        if self.affords(text.len() + WORD_OVERHEAD, context) {
            syntax::read(self, text, Context { depth: context.depth + 1, ..context });
        }
    }

    fn affords(&mut self, bytes: usize, context: Context) -> bool {
        self.spent = self.spent.saturating_add(bytes);
        let affords = context.depth <= MAX_DEPTH && self.spent <= BUDGET;
        if !affords {
            self.doubt = Some(Doubt::Size);
        }
        affords
    }

    /// Adds the commands that `text` would run if it were a script, and nothing else about it.
    fn read_guess(&mut self, text: &str, context: Context) {
        let (doubt, writes, redefines_programs) = (self.doubt, self.writes.len(), self.redefines_programs);
        self.read(text, Context { is_guess: true, ..context });
        if self.doubt != Some(Doubt::Size) {
            self.doubt = doubt;
        }
        self.writes.truncate(writes);
        self.redefines_programs = redefines_programs;
    }

    /// A script for another machine, whose files are not ours.
    fn read_remote(&mut self, text: &str, context: Context) {
        let writes = self.writes.len();
        self.read(text, Context { is_guess: true, ..context });
        self.writes.truncate(writes);
    }

    fn read_printed(&mut self) {
        for _ in 0..MAX_DEPTH {
            if !self.runs_its_input {
                return;
            }
            for text in std::mem::take(&mut self.printed) {
                self.read_guess(&text, Context::default());
            }
        }
    }

    fn add(&mut self, words: &[Word], input: &Input, context: Context) {
        let Some(program) = words.first() else { return };
        let text = if let Input::Text(text) = input { Some(text) } else { None };
        if !self.affords(words.iter().chain(text).map(|word| word.text.len() + WORD_OVERHEAD).sum(), context)
        {
            return;
        }
        if program.is_computed() {
            self.doubt(Doubt::ComputedProgram);
        }
        let index = self.commands.len();
        let role = if context.is_guess { Role::MayRun } else { Role::Runs };
        self.commands.push(Command {
            words: words.to_vec(),
            input: text.cloned(),
            role,
            wrapper: context.wrapper,
        });
        let inside = Context { depth: context.depth + 1, wrapper: Some(index), ..context };
        let only_wraps = wrappers::open(self, words, input, inside) && self.commands.len() > index + 1;
        if only_wraps && role == Role::Runs && program.is_system_program() {
            self.commands[index].role = Role::Wraps;
        }
    }

    fn assign(&mut self, variable: &str) {
        const NAMES: [&str; 9] =
            ["PATH", "BASH_ENV", "ENV", "IFS", "PAGER", "EDITOR", "NODE_OPTIONS", "PYTHONPATH", "PS4"];
        const PREFIXES: [&str; 6] = ["LD_", "DYLD_", "GIT_SSH", "GIT_EX", "GIT_CONFIG", "GIT_PAGER"];
        self.redefines_programs |=
            NAMES.contains(&variable) || PREFIXES.iter().any(|prefix| variable.starts_with(prefix));
    }

    fn doubt(&mut self, doubt: Doubt) {
        self.doubt.get_or_insert(doubt);
    }
}
