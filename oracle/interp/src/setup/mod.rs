//! What is done before the first step.

mod arguments;
mod variables;

pub(crate) use self::arguments::arguments;
pub(crate) use self::variables::place_variables;
