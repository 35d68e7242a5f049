mod files;
mod programs;

pub use files::*;
pub use programs::*;
