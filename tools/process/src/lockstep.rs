//! Tasks that go in step, so that a program which is slow to start can answer all of them at once.
//!
//! Each task has a thread, and runs only between being given a turn and asking its next question. The workers hand out
//! the turns, so no more tasks run at a time than there are jobs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::{fmt, panic, thread};

use crate::error::{Error, IoContext};
use crate::workers::{STACK_BYTES, Workers};

/// How a task of [`Workers::in_step`] asks its questions.
pub struct Asker<Q, A> {
    messages: Sender<Message<Q, A>>,
    running: Arc<AtomicUsize>,
}

impl<Q, A> fmt::Debug for Asker<Q, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Asker").field("running", &self.running).finish_non_exhaustive()
    }
}

enum Message<Q, A> {
    Question(Q, Sender<A>),
    Ended,
}

/// Says that a task has ended, even if that is by a panic.
struct Ending<Q, A>(Sender<Message<Q, A>>);

impl<Q, A> Drop for Ending<Q, A> {
    fn drop(&mut self) {
        let _ = self.0.send(Message::Ended);
    }
}

/// What lets a waiting task go on.
enum Turn<A> {
    First(Sender<()>),
    Answer(Sender<A>, Option<A>),
}

impl<A> Turn<A> {
    fn give(self) {
        match self {
            Turn::First(start) => drop(start),
            Turn::Answer(task, answer) => drop(answer.map(|answer| task.send(answer))),
        }
    }
}

impl<Q, A> Asker<Q, A> {
    /// Waits until every other task has asked or ended. `None` if no answer was given, or the task has already ended.
    pub fn ask(&self, question: Q) -> Option<A> {
        let (reply, answer) = channel();
        self.messages.send(Message::Question(question, reply)).ok()?;
        answer.recv().ok()
    }

    /// How many tasks have not ended.
    pub fn tasks(&self) -> usize {
        self.running.load(Relaxed)
    }
}

impl Workers {
    /// `work` on each item, in the order of the items. Whenever all tasks have asked a question, `answer` gets those
    /// questions, and gives an answer for each or none at all.
    pub fn in_step<T: Send, R: Send, Q: Send, A: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T, Asker<Q, A>) -> R + Sync,
        answer: impl Fn(Vec<Q>) -> Vec<A>,
    ) -> Result<Vec<R>, Error> {
        let running = Arc::new(AtomicUsize::new(items.len()));
        let work = &work;
        thread::scope(|scope| {
            let mut threads = Vec::new();
            let mut waiting = Vec::new();
            for item in items {
                let (start, started) = channel();
                let (messages, inbox) = channel::<Message<Q, A>>();
                let asker = Asker { messages, running: running.clone() };
                let task = move || {
                    let _ending = Ending(asker.messages.clone());
                    let _ = started.recv();
                    work(item, asker)
                };
                let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, task);
                threads.push(thread.doing(|| "start a thread".into())?);
                waiting.push((Turn::First(start), inbox));
            }
            while !waiting.is_empty() {
                let asked = self.map(waiting.into_iter(), |(turn, inbox)| {
                    turn.give();
                    let Ok(Message::Question(question, reply)) = inbox.recv() else { return None };
                    Some((question, (reply, inbox)))
                });
                let (questions, askers): (Vec<_>, Vec<_>) = asked.into_iter().flatten().unzip();
                running.store(askers.len(), Relaxed);
                let mut answers = if askers.is_empty() { Vec::new() } else { answer(questions) }.into_iter();
                waiting =
                    askers.into_iter().map(|(reply, inbox)| (Turn::Answer(reply, answers.next()), inbox)).collect();
            }
            let result =
                |thread: thread::ScopedJoinHandle<'_, R>| thread.join().unwrap_or_else(|it| panic::resume_unwind(it));
            Ok(threads.into_iter().map(result).collect())
        })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn the_tasks_that_are_left_are_answered_together() {
        for jobs in [1, 3] {
            let rounds = RefCell::new(Vec::new());
            let doubled = |questions: Vec<u32>| {
                rounds.borrow_mut().push(questions.clone());
                questions.into_iter().map(|question| 2 * question).collect()
            };
            let work = |times: u32, asker: Asker<u32, u32>| (0..times).try_fold(times, |last, _| asker.ask(last));
            let results = Workers::new(jobs).unwrap().in_step(vec![1, 3, 0, 2], work, doubled).unwrap();
            assert_eq!(results, [2, 24, 0, 8].map(Some));
            assert_eq!(rounds.into_inner(), [vec![1, 3, 2], vec![6, 4], vec![12]]);
        }
    }

    #[test]
    fn a_question_with_no_answer_does_not_wait() {
        let work = |(), asker: Asker<(), ()>| (asker.ask(()), asker);
        let (answer, asker) = Workers::new(1).unwrap().in_step(vec![()], work, |_| Vec::new()).unwrap().remove(0);
        assert_eq!([answer, asker.ask(())], [None; 2]);
    }
}
