//! The JDK's own classes, from its file `lib/modules`.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use pathcomb_jvm_class::ClassFile;
use pathcomb_model::FrontEndError;
use rustc_hash::FxHashMap;

use crate::Jdk;

const MAGIC: u32 = 0xcafe_dada;
const HEADER_BYTES: usize = 28;
/// What `jlink --compress` puts before a deflated class.
const COMPRESSION_HEADER_BYTES: usize = 29;

/// The attributes that locate a resource, by their numbers.
const PACKAGE: usize = 2;
const BASE_NAME: usize = 3;
const EXTENSION: usize = 4;
const OFFSET: usize = 5;
const COMPRESSED_SIZE: usize = 6;
const SIZE: usize = 7;

#[derive(Debug)]
struct Place {
    offset: u64,
    size: u64,
    is_compressed: bool,
}

/// Only the index is read at first.
#[derive(Debug)]
pub struct Image {
    file: File,
    places: FxHashMap<String, Place>,
}

impl Image {
    pub fn of(jdk: &Jdk) -> Result<Image, FrontEndError> {
        let path = jdk.home.join("lib/modules");
        File::open(&path)
            .and_then(Image::read)
            .map_err(|cause| FrontEndError::Setup(format!("cannot read {}: {cause}", path.display())))
    }

    fn read(file: File) -> io::Result<Image> {
        let damaged = || io::Error::other("it is not a module image");
        let words = |bytes: &[u8]| -> Vec<usize> {
            bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word) as usize).collect()
        };
        let [magic, _, _, _, count, location_bytes, string_bytes] =
            words(&part(&file, 0, HEADER_BYTES as u64)?)[..]
        else {
            return Err(damaged());
        };
        if magic != MAGIC as usize {
            return Err(damaged());
        }
        // A hash table of two columns comes first. Its second column lists every location.
        let start = HEADER_BYTES + 4 * count;
        let index = part(&file, start as u64, (4 * count + location_bytes + string_bytes) as u64)?;
        let (offsets, rest) = index.split_at(4 * count);
        let (locations, strings) = rest.split_at(location_bytes);
        let text = |offset: u64| {
            std::ffi::CStr::from_bytes_until_nul(strings.get(offset as usize..)?).ok()?.to_str().ok()
        };
        let entry = |offset: usize| {
            let found = attributes(locations.get(offset..)?)?;
            let place = Place {
                offset: found[OFFSET].checked_add((start + index.len()) as u64)?,
                size: if found[COMPRESSED_SIZE] > 0 { found[COMPRESSED_SIZE] } else { found[SIZE] },
                is_compressed: found[COMPRESSED_SIZE] > 0,
            };
            let name = [text(found[PACKAGE])?, text(found[BASE_NAME])?].join("/");
            (text(found[EXTENSION])? == "class").then_some((name, place))
        };
        let places = words(offsets).into_iter().filter_map(entry).collect();
        let image = Image { file, places };
        image.load("java/lang/Object").map(|_| image).ok_or_else(damaged)
    }

    pub(super) fn has(&self, class: &str) -> bool {
        self.places.contains_key(class)
    }

    pub(super) fn load(&self, class: &str) -> Option<ClassFile> {
        let place = self.places.get(class)?;
        let mut bytes = part(&self.file, place.offset, place.size).ok()?;
        if place.is_compressed {
            let deflated = std::mem::take(&mut bytes);
            let mut inflater = flate2::read::ZlibDecoder::new(deflated.get(COMPRESSION_HEADER_BYTES..)?);
            inflater.read_to_end(&mut bytes).ok()?;
        }
        ClassFile::parse(&bytes, class).ok()
    }
}

fn part(file: &File, offset: u64, size: u64) -> io::Result<Vec<u8>> {
    if offset.saturating_add(size) > file.metadata()?.len() {
        return Err(io::Error::other("it ends too early"));
    }
    let mut bytes = vec![0; size as usize];
    file.read_exact_at(&mut bytes, offset).map(|()| bytes)
}

/// Each starts with a byte that holds its number and its length. The number zero ends them.
fn attributes(mut bytes: &[u8]) -> Option<[u64; 8]> {
    let mut values = [0; 8];
    loop {
        let (&head, rest) = bytes.split_first()?;
        if head >> 3 == 0 {
            return Some(values);
        }
        let (value, rest) = rest.split_at_checked(usize::from(head & 7) + 1)?;
        if let Some(known) = values.get_mut(usize::from(head >> 3)) {
            *known = value.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        }
        bytes = rest;
    }
}
