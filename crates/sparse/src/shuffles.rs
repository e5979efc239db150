//! Moves values between lanes, for which the compiler does not find the instructions itself.

use crate::lanes::{LANES, Lanes};

/// Swaps the rows and columns of sixteen vectors.
#[inline(always)]
pub fn transposed(rows: &[Lanes; LANES]) -> [Lanes; LANES] {
    #[cfg(target_arch = "x86_64")]
    match crate::processor::instructions() {
        // SAFETY: `simd` vouches for the instructions.
        pulp::Arch::V4(simd) => return unsafe { x86::transposed_with_avx512(simd, rows) },
        // SAFETY: likewise.
        pulp::Arch::V3(simd) => return unsafe { x86::transposed_with_avx2(simd, rows) },
        _ => {}
    }
    transposed_singly(rows)
}

#[inline(never)]
fn transposed_singly(rows: &[Lanes; LANES]) -> [Lanes; LANES] {
    std::array::from_fn(|column| Lanes::from_fn(|lane| rows[lane][column]))
}

/// The sum of each vector, in its lane.
#[inline(always)]
pub fn sums(rows: &[Lanes; LANES]) -> Lanes {
    let mut terms = transposed(rows);
    for half in [8, 4, 2, 1] {
        for index in 0..half {
            terms[index] += terms[index + half];
        }
    }
    terms[0]
}

/// In each lane, the one of `values` that `sources` names. Only their low four bits count.
#[inline(always)]
pub fn permuted(values: Lanes, sources: [u8; LANES]) -> Lanes {
    #[cfg(target_arch = "x86_64")]
    if let pulp::Arch::V4(simd) = crate::processor::instructions() {
        let sources = simd.avx512f._mm512_cvtepu8_epi32(pulp::cast(sources));
        return pulp::cast(simd.avx512f._mm512_permutexvar_ps(sources, pulp::cast(values)));
    }
    Lanes::from_fn(|lane| values[usize::from(sources[lane]) % LANES])
}

/// Each lane's four values side by side. It is quick only within [`vectorised`](crate::lanes::vectorised).
#[inline(always)]
pub fn interleaved(rows: &[Lanes; 4], out: &mut [[f32; 4]; LANES]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = match crate::processor::instructions() {
        pulp::Arch::V4(simd) => Some(*simd),
        pulp::Arch::V3(simd) => Some(simd),
        _ => None,
    } {
        let halves = bytemuck::cast_ref::<_, [[std::arch::x86_64::__m256; 2]; 4]>(rows);
        for (half, out) in out.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let fours = x86::in_fours(simd, [halves[0][half], halves[1][half], halves[2][half], halves[3][half]]);
            for (index, pair) in fours.into_iter().enumerate() {
                [out[index], out[index + 4]] = bytemuck::cast(pair);
            }
        }
        return;
    }
    out.iter_mut().enumerate().for_each(|(lane, out)| *out = [0, 1, 2, 3].map(|row| rows[row][lane]));
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256, __m512};

    use pulp::x86::{V3, V4};

    use super::{LANES, Lanes};

    /// Transposes the four by four values in each half of the registers.
    #[inline(always)]
    pub fn in_fours(V3 { avx, .. }: V3, mut four: [__m256; 4]) -> [__m256; 4] {
        for _ in 0..2 {
            let [a, b, c, d] = four;
            four = [
                avx._mm256_unpacklo_ps(a, c),
                avx._mm256_unpackhi_ps(a, c),
                avx._mm256_unpacklo_ps(b, d),
                avx._mm256_unpackhi_ps(b, d),
            ];
        }
        four
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn transposed_with_avx512(simd: V4, rows: &[Lanes; LANES]) -> [Lanes; LANES] {
        let (set, mut rows) = (simd.avx512f, bytemuck::cast::<_, [__m512; LANES]>(*rows));
        let halves = [0, 1, 2, 3, 4, 5, 6, 7].map(|lane| [lane, lane + 16]);
        let low = bytemuck::cast::<[[i32; 2]; 8], _>(halves);
        let high = set._mm512_add_epi32(low, set._mm512_set1_epi32(8));
        // Four perfect shuffles.
        for _ in 0..4 {
            let given = rows;
            for index in 0..8 {
                rows[2 * index] = set._mm512_permutex2var_ps(given[index], low, given[index + 8]);
                rows[2 * index + 1] = set._mm512_permutex2var_ps(given[index], high, given[index + 8]);
            }
        }
        bytemuck::cast(rows)
    }

    /// In blocks of eight rows by four columns.
    #[target_feature(enable = "avx2")]
    pub fn transposed_with_avx2(simd: V3, rows: &[Lanes; LANES]) -> [Lanes; LANES] {
        let (set, quads) = (simd.avx, bytemuck::cast_ref::<_, [[[f32; 4]; 4]; LANES]>(rows));
        let mut columns = [Lanes::ZERO; LANES];
        let halves = bytemuck::cast_mut::<_, [[__m256; 2]; LANES]>(&mut columns);
        for quad in 0..4 {
            for half in 0..2 {
                let mut four = [set._mm256_setzero_ps(); 4];
                for (index, row) in four.iter_mut().enumerate() {
                    let (low, high) = (quads[8 * half + index][quad], quads[8 * half + index + 4][quad]);
                    *row = set._mm256_set_m128(bytemuck::cast(high), bytemuck::cast(low));
                }
                for (index, column) in in_fours(simd, four).into_iter().enumerate() {
                    halves[4 * quad + index][half] = column;
                }
            }
        }
        columns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_lands_where_its_indices_say() {
        let table = |value: fn(usize, usize) -> usize| {
            std::array::from_fn(|row| Lanes::from_fn(|lane| value(row, lane) as f32))
        };
        let (rows, columns) = (table(|row, lane| 100 * row + lane), table(|row, lane| 100 * lane + row));
        assert_eq!(transposed(&rows), columns);
        #[cfg(target_arch = "x86_64")]
        {
            let simd = pulp::x86::V3::try_new().unwrap();
            // SAFETY: `simd` vouches for the instructions.
            let with_avx2 = unsafe { x86::transposed_with_avx2(simd, &rows) };
            assert_eq!(with_avx2, columns);
        }
        assert_eq!(transposed_singly(&rows), columns);
        let mut fours = [[0.0; 4]; LANES];
        interleaved(rows.first_chunk().unwrap(), &mut fours);
        assert!(fours.iter().zip(&columns).all(|(four, column)| four[..] == column.0[..4]));
        assert_eq!(sums(&rows), Lanes::from_fn(|row| (1600 * row + 120) as f32));
        assert_eq!(
            permuted(rows[0], std::array::from_fn(|lane| 255 - lane as u8)),
            Lanes::from_fn(|lane| (15 - lane) as f32)
        );
    }
}
