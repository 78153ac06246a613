//! The kernels that are loaded on a card. A scene starts on general ones, and gets each special one once it is compiled.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::api::{Context, Kernel};
use super::background::{Line, compile_in_background};
use super::compiler::Compiler;
use crate::device::Fault;
use crate::device::backend::Pulse;
use crate::kernel::Stage;
use crate::kernel::layout::Features;
use crate::kernel::program::Program;
use crate::storage::places::variable;

/// Between two looks in the cache for the kernels that a scene awaits.
const LOOK_EVERY: Duration = Duration::from_millis(200);

/// Which kernels a card renders with. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelChoice {
    Auto,
    /// These two wait for the compiler, and leave no process behind.
    Special,
    General,
}

impl KernelChoice {
    /// As `TILEFARM_KERNELS` has it.
    pub fn of_user() -> Result<Self, Fault> {
        match variable("TILEFARM_KERNELS").map_or("auto".into(), |it| it.to_string_lossy().to_lowercase()).as_str() {
            "auto" => Ok(Self::Auto),
            "special" => Ok(Self::Special),
            "general" => Ok(Self::General),
            other => Err(Fault::unusable(format!("TILEFARM_KERNELS is `{other}`; set it to auto, special or general"))),
        }
    }

    /// The same choice, for one who would rather wait than start on slower kernels.
    pub fn patient(self) -> Self {
        if self == Self::Auto { Self::Special } else { self }
    }

    /// What a scene ends up with.
    pub(super) fn program(self, stage: Stage, features: Features) -> Program {
        let general = Program::general(stage, features).next().filter(|_| self == Self::General);
        general.unwrap_or_else(|| Program::special(stage, features))
    }
}

/// One for each stage that a scene needs.
#[derive(Clone, Default)]
pub struct Kernels([Option<Arc<Kernel>>; Stage::ALL.len()]);

impl Kernels {
    pub fn of(&self, stage: Stage) -> &Kernel {
        self.0[stage as usize].as_ref().expect("only the stages that a scene needs are run")
    }
}

pub struct Library {
    context: Arc<Context>,
    compiler: Compiler,
    choice: KernelChoice,
    loaded: HashMap<Program, Arc<Kernel>>,
    /// With the time of the last look, while some are general.
    chosen: HashMap<Features, (Kernels, Option<Instant>)>,
    /// Those that have been left to the background.
    ordered: HashSet<Program>,
}

impl Library {
    pub fn new(context: &Arc<Context>, compiler: Compiler, choice: KernelChoice) -> Self {
        let (loaded, chosen, ordered) = Default::default();
        Self { context: Arc::clone(context), compiler, choice, loaded, chosen, ordered }
    }

    /// The best that are at hand. It waits for the compiler only where a stage has none.
    pub fn kernels(&mut self, features: Features, pulse: Pulse) -> Result<Kernels, Fault> {
        if let Some((kernels, looked)) = self.chosen.get(&features)
            && looked.is_none_or(|time| time.elapsed() < LOOK_EVERY)
        {
            return Ok(kernels.clone());
        }
        let (mut kernels, mut lacking, mut awaited) = (Kernels::default(), Vec::new(), Vec::new());
        for stage in Stage::needed_by(features) {
            let (best, place) = (self.choice.program(stage, features), &mut kernels.0[stage as usize]);
            *place = self.at_hand(&best, pulse)?;
            let mut generals = Program::general(stage, features);
            while let Some(general) = generals.next().filter(|_| place.is_none() && self.choice == KernelChoice::Auto) {
                *place = self.at_hand(&general, pulse)?;
                awaited.extend(place.is_some().then(|| (stage, best.clone())));
            }
            lacking.extend(place.is_none().then_some((stage, best)));
        }
        // They are compiled side by side, so whoever waits for one may as well have all.
        if !lacking.is_empty() {
            lacking.append(&mut awaited);
            lacking.sort_by_key(|&(stage, _)| stage as usize);
        }
        let (stages, programs): (Vec<_>, Vec<_>) = lacking.into_iter().unzip();
        for (index, cubin) in self.compiler.compile(&programs, pulse)?.iter().enumerate() {
            kernels.0[stages[index] as usize] = Some(self.load(&programs[index], cubin, pulse)?);
        }
        self.chosen.insert(features, (kernels.clone(), (!awaited.is_empty()).then(Instant::now)));
        self.order(Line::Special, awaited.into_iter().map(|(_, program)| program).collect());
        Ok(kernels)
    }

    /// Has the general kernels compiled for later scenes, if the node lacks any.
    pub fn provide_for_any_scene(&mut self) {
        if self.choice == KernelChoice::Auto {
            self.order(Line::General, Program::for_any_job().filter(|program| !self.compiler.has(program)).collect());
        }
    }

    fn order(&mut self, line: Line, mut programs: Vec<Program>) {
        programs.retain(|program| self.ordered.insert(program.clone()));
        if !programs.is_empty() {
            compile_in_background(line, self.compiler.clone(), programs);
        }
    }

    fn at_hand(&mut self, program: &Program, pulse: Pulse) -> Result<Option<Arc<Kernel>>, Fault> {
        match self.loaded.get(program) {
            Some(kernel) => Ok(Some(Arc::clone(kernel))),
            None => self.compiler.cached(program).map(|cubin| self.load(program, &cubin, pulse)).transpose(),
        }
    }

    fn load(&mut self, program: &Program, cubin: &[u8], pulse: Pulse) -> Result<Arc<Kernel>, Fault> {
        let kernel = Arc::new(self.compiler.loading(pulse, || self.context.kernel(cubin, &program.name))?);
        self.loaded.insert(program.clone(), Arc::clone(&kernel));
        Ok(kernel)
    }
}
