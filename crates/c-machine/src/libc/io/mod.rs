//! Streams, files and sockets. None is ever really opened.

mod addresses;
mod chunks;
mod flat;
mod opening;
mod reader;
mod reading;
mod seeking;
mod sockets;
mod state;
mod writing;

pub(crate) use self::chunks::Chunk;
pub(crate) use self::flat::Remainder;
pub(crate) use self::reader::{END, Reader, spaces};
pub(crate) use self::state::{Channel, define_standard_file};
pub(crate) use self::writing::Writer;
use super::Model;
use crate::sources::plain_name;

pub(super) fn find(name: &str) -> Option<Model> {
    let families =
        [reading::find, writing::find, opening::find, seeking::find, sockets::find, addresses::find];
    families.iter().find_map(|find| find(plain_name(name)))
}
