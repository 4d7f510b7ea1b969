//! Tests that need a JDK. `PATHCOMB_TEST_JDKS` names homes, joined by `:`. The default is the JDK on the path.

mod damage;
mod discovery;
mod follower;
mod inputs;
mod library;
mod project;
mod rewriter;
mod shape_text;
mod support;
mod texts;
mod tracer;
