//! Every operation is built on symbolic texts of many shapes, evaluated, and compared with the concrete operation.

mod numbers;
mod regex;
mod texts;
mod words;
mod world;
