mod formats;
mod kit;
mod language;
mod library;
mod solving;
mod streams;
mod surroundings;
mod world;
