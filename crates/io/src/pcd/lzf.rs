//! LZF, which packs a compressed PCD: runs of plain bytes, and copies of earlier ones.
//!
//! The `lzf` crate is deprecated, and refuses data that does not shrink, such as noisy floats.

const LONGEST_RUN: usize = 32;
const LONGEST_COPY: usize = 264;
const FARTHEST_COPY: usize = 1 << 13;
/// A copy takes three bytes.
pub(super) const BEST_COMPRESSION: usize = LONGEST_COPY / 3;

/// `None` unless it unpacks to exactly `size` bytes.
pub(super) fn unpack(mut packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size);
    while let Some(&control) = packed.split_off_first().filter(|_| bytes.len() <= size) {
        let mut next = || packed.split_off_first().map(|&byte| usize::from(byte));
        let length = match usize::from(control >> 5) {
            0 => {
                bytes.extend_from_slice(packed.split_off(..usize::from(control) + 1)?);
                continue;
            }
            7 => 9 + next()?,
            short => 2 + short,
        };
        let start = bytes.len().checked_sub((usize::from(control & 31) << 8) + next()? + 1)?;
        // A copy may run into its own output.
        (start..start + length).for_each(|at| bytes.push(bytes[at]));
    }
    (bytes.len() == size).then_some(bytes)
}

pub(super) fn pack(bytes: &[u8]) -> Vec<u8> {
    let (mut packed, mut latest) = (Vec::with_capacity(bytes.len()), vec![0; 1 << 16]);
    let put_plain = |packed: &mut Vec<u8>, plain: &[u8]| {
        for run in plain.chunks(LONGEST_RUN) {
            packed.push(run.len() as u8 - 1);
            packed.extend_from_slice(run);
        }
    };
    let (mut at, mut plain) = (0, 0);
    while let Some(&[a, b, c]) = bytes[at..].first_chunk() {
        let slot = u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 16;
        let earlier = std::mem::replace(&mut latest[slot as usize], at);
        if !(1..=FARTHEST_COPY).contains(&(at - earlier)) || bytes[earlier..earlier + 3] != [a, b, c] {
            at += 1;
            continue;
        }
        let length = bytes[earlier..].iter().zip(&bytes[at..]).take(LONGEST_COPY).take_while(|(a, b)| a == b).count();
        let [near, far, ..] = (at - earlier - 1).to_le_bytes();
        put_plain(&mut packed, &bytes[plain..at]);
        packed.push(((length - 2).min(7) as u8) << 5 | far);
        packed.extend(length.checked_sub(9).map(|more| more as u8));
        packed.push(near);
        at += length;
        plain = at;
    }
    put_plain(&mut packed, &bytes[plain..]);
    packed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_may_overlap_itself() {
        assert_eq!(unpack(&[1, b'a', b'b', 3 << 5, 1, 7 << 5, 1, 0], 17).unwrap(), b"abababaaaaaaaaaaa");
    }

    #[test]
    fn noise_and_repeats_come_back() {
        let noise = (0..20_000u32).map(|k| (k.wrapping_mul(k).wrapping_mul(0x9e37_79b1) >> 24) as u8);
        let bytes: Vec<u8> = noise.clone().chain([7; 1000]).chain(noise.take(5000).cycle().take(20_000)).collect();
        for end in [0, 2, 33, 20_000, bytes.len()] {
            assert_eq!(unpack(&pack(&bytes[..end]), end).unwrap(), bytes[..end]);
        }
        assert!(pack(&bytes).len() < 27_000);
    }
}
