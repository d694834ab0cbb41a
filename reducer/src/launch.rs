//! Passes on the launch, for any kind of case: fewer threads, shorter buffers, simpler numbers.

use warpsmith_launch::{Arg, Contents, Element, End, FaultKind, Launch, Limits, Outcome as Run};

use crate::engine::{Kind, Outcome, Search};

/// A kind of case that may have a launch.
pub(crate) trait Launched: Kind {
    fn launch(draft: &Self::Draft) -> Option<&Launch>;

    fn launch_mut(draft: &mut Self::Draft) -> Option<&mut Launch>;
}

/// The steps that a run took, or why it is no ground for a comparison.
pub(crate) fn clean_steps(run: &Run) -> Result<u64, String> {
    match &run.end {
        End::Finished => Ok(run.steps),
        End::Fault(fault) if fault.kind == FaultKind::Trap => Ok(run.steps),
        end => Err(end.to_string()),
    }
}

/// Lowers the limit on steps, so that a candidate which runs far longer than the input's `steps` is taken to hang.
pub(crate) fn limit_steps(limits: &mut Limits, steps: u64) {
    const FACTOR: u64 = 4;
    const MARGIN: u64 = 10_000;
    limits.steps = steps.saturating_mul(FACTOR).saturating_add(MARGIN).min(limits.steps);
}

fn on_launch<K: Launched>(draft: &mut K::Draft, change: impl FnOnce(&mut Launch)) {
    if let Some(launch) = K::launch_mut(draft) {
        change(launch);
    }
}

/// Lowers a number of the launch towards `least`, by ever smaller steps.
fn lower<K: Launched>(search: &mut Search<K>, least: u64, now: u64, set: impl Fn(&mut Launch, u64) + Sync) -> Outcome {
    let mut low = least;
    let mut high = now;
    let mut guess = low;
    while low < high && !search.has_given_up() {
        if search.attempt(|draft| on_launch::<K>(draft, |launch| set(launch, guess)))? {
            high = guess;
        } else {
            low = guess + 1;
        }
        guess = (low + (high - low) / 2).min(2 * low.max(1));
    }
    Ok(())
}

pub(crate) fn threads<K: Launched>(search: &mut Search<K>) -> Outcome {
    let Some(start) = K::launch(search.draft()).cloned() else { return Ok(()) };
    if start.cluster.is_some() {
        search.attempt(|draft| on_launch::<K>(draft, |launch| launch.cluster = None))?;
    }
    for axis in 0..3 {
        lower(search, 1, start.grid[axis].into(), |launch, size| launch.grid[axis] = size as u32)?;
        lower(search, 1, start.block[axis].into(), |launch, size| launch.block[axis] = size as u32)?;
    }
    lower(search, 0, start.shared_bytes.into(), |launch, bytes| launch.shared_bytes = bytes as u32)
}

/// What each buffer and variable holds at the start.
fn contents(launch: &mut Launch) -> impl Iterator<Item = &mut Contents> {
    let args = launch
        .args
        .iter_mut()
        .filter_map(|arg| if let Arg::Buffer(buffer) = arg { Some(&mut buffer.contents) } else { None });
    let memories = launch.memories.iter_mut().map(|memory| &mut memory.buffer.contents);
    args.chain(memories).chain(launch.globals.iter_mut().filter_map(|global| global.contents.as_mut()))
}

pub(crate) fn buffers<K: Launched>(search: &mut Search<K>) -> Outcome {
    let Some(start) = K::launch(search.draft()).cloned() else { return Ok(()) };
    let names = start
        .memories
        .iter()
        .map(|memory| memory.name.clone())
        .chain(start.samplers.keys().cloned())
        .chain(start.globals.iter().map(|global| global.name.clone()));
    search.shrink(names.collect(), |draft, names| {
        on_launch::<K>(draft, |launch| {
            launch.memories.retain(|memory| !names.contains(&memory.name));
            launch.images.retain(|name, _| !names.contains(name));
            launch.samplers.retain(|name, _| !names.contains(name));
            launch.globals.retain(|global| !names.contains(&global.name));
        });
    })?;
    let Some(mut start) = K::launch(search.draft()).cloned() else { return Ok(()) };
    for (index, count) in contents(&mut start).map(|contents| contents.count()).enumerate() {
        lower(search, 1, count, |launch, count| {
            contents(launch).nth(index).into_iter().for_each(|contents| contents.truncate(count));
        })?;
    }
    Ok(())
}

fn elements(launch: &mut Launch) -> Vec<&mut Element> {
    fn listed(contents: &mut Contents) -> &mut [Element] {
        if let Contents::Elements(elements) = contents { elements } else { &mut [] }
    }
    let args = launch.args.iter_mut().flat_map(|arg| match arg {
        // Other numbers in a tensor map would make one that no launch file describes.
        Arg::Value(value) => {
            if value.is_tensor_map() {
                &mut []
            } else {
                &mut value.elements[..]
            }
        }
        Arg::Buffer(buffer) => listed(&mut buffer.contents),
        Arg::Shared(_) => &mut [],
    });
    let memories = launch.memories.iter_mut().flat_map(|memory| listed(&mut memory.buffer.contents));
    args.chain(memories)
        .chain(launch.globals.iter_mut().filter_map(|global| global.contents.as_mut()).flat_map(listed))
        .collect()
}

/// Packed elements are too many to try one by one, so each such buffer is tried as a whole.
fn zero_packed<K: Launched>(search: &mut Search<K>) -> Outcome {
    let Some(mut start) = K::launch(search.draft()).cloned() else { return Ok(()) };
    let packed = contents(&mut start).enumerate().filter(|(_, contents)| matches!(contents, Contents::Packed(_)));
    search.shrink(packed.map(|entry| entry.0).collect(), |draft, positions| {
        on_launch::<K>(draft, |launch| {
            let chosen = contents(launch).enumerate().filter(|(position, _)| positions.contains(position));
            chosen.for_each(|(_, contents)| *contents = Contents::Zeros(contents.count()));
        });
    })
}

/// Makes numbers 0, and then 1.
pub(crate) fn numbers<K: Launched>(search: &mut Search<K>) -> Outcome {
    zero_packed(search)?;
    for plain in [0, 1] {
        let Some(mut start) = K::launch(search.draft()).cloned() else { return Ok(()) };
        let others = elements(&mut start)
            .into_iter()
            .enumerate()
            .filter(|(_, element)| !matches!(element, Element::Bits(bits) if *bits <= plain));
        search.shrink(others.map(|entry| entry.0).collect(), |draft, positions| {
            on_launch::<K>(draft, |launch| {
                let mut elements = elements(launch);
                positions.iter().for_each(|&position| *elements[position] = Element::Bits(plain));
            });
        })?;
    }
    let respell = |contents: &mut Contents| {
        if matches!(contents, Contents::Elements(elements) if elements.iter().all(|element| *element == Element::Bits(0)))
        {
            *contents = Contents::Zeros(contents.count());
        }
    };
    search.attempt(|draft| on_launch::<K>(draft, |launch| contents(launch).for_each(respell))).map(drop)
}

/// Less for a launch that the passes here have made simpler.
pub(crate) fn cost(launch: &Launch) -> u64 {
    const ANY: u64 = 5;
    let element = |element: &Element| if let Element::Bits(bits @ (0 | 1)) = element { 2 + bits } else { ANY };
    let contents = |contents: &Contents| match contents {
        Contents::Zeros(count) => *count,
        Contents::Elements(elements) => elements.iter().map(element).sum(),
        Contents::Packed(_) => ANY * contents.count(),
    };
    let value = |arg: &Arg| if let Arg::Value(value) = arg { value.elements.iter().map(element).sum() } else { 0 };
    let buffers = launch.buffers().map(|(_, buffer)| 1 + contents(&buffer.contents));
    let globals = launch.globals.iter().map(|global| 1 + global.contents.as_ref().map_or(0, contents));
    let threads = launch.blocks().saturating_mul(launch.threads_per_block());
    buffers
        .chain(globals)
        .chain(launch.args.iter().map(value))
        .chain([threads, launch.shared_bytes.into(), launch.cluster.is_some().into(), launch.samplers.len() as u64])
        .fold(0, u64::saturating_add)
}
