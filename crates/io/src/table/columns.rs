//! What a table's columns mean: by their names, or else by their values.

use bstr::ByteSlice;

use super::{
    dialect::{Dialect, Row},
    position::{REMEDY, are_axes, doubt},
};
use crate::{
    error::{Fault, printable},
    format::Format,
    text_rows::{Syntax, TextRows},
};

/// The names of each axis, the likeliest first.
const AXES: [&[&str]; 3] = [
    &["x", "points0", "pointsxyz0", "easting", "east", "e"],
    &["y", "points1", "pointsxyz1", "northing", "north", "n"],
    &["z", "points2", "pointsxyz2", "elevation", "elev", "height", "altitude", "alt", "h", "rl"],
];
const NORMALS: [&[&str]; 3] = [
    &["nx", "normalx", "xnormal", "normals0"],
    &["ny", "normaly", "ynormal", "normals1"],
    &["nz", "normalz", "znormal", "normals2"],
];
const COLOURS: [&[&str]; 3] = [&["red", "r", "rf"], &["green", "g", "gf"], &["blue", "b", "bf"]];
/// Words in a name that do not say which column it is.
const FILLERS: &[&str] =
    &["pos", "position", "point", "coord", "coordinate", "m", "mm", "cm", "ft", "color", "colour", "deg", "degrees"];

pub(super) struct Columns {
    /// With no rows yet.
    pub rows: TextRows,
    pub colour: Option<[usize; 3]>,
    /// Where the line of names starts.
    pub header: Option<usize>,
    /// How many cells a typical row has, up to its last number.
    pub numbers: usize,
}

/// A name in lower case, without its unit, punctuation and fillers.
pub(super) fn simplified(name: &[u8]) -> String {
    let name = name.to_str_lossy().to_lowercase();
    let words = name.split(['(', '[']).next().unwrap_or_default().split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !FILLERS.contains(word)).collect()
}

fn find(names: &[String], choices: &[&str]) -> Option<usize> {
    choices.iter().find_map(|choice| names.iter().position(|name| name == choice))
}

fn find_all(names: &[String], choices: [&[&str]; 3]) -> Option<[usize; 3]> {
    Some([find(names, choices[0])?, find(names, choices[1])?, find(names, choices[2])?])
}

/// A row's cells as names of columns. Between blanks, a unit or a comment's mark is not one.
fn names_in<'a>(row: &Row<'a>, dialect: Dialect) -> Vec<&'a [u8]> {
    let is_name = |cell: &&[u8]| {
        dialect.separator.is_some() || cell.iter().any(u8::is_ascii_alphanumeric) && !matches!(cell[0], b'(' | b'[')
    };
    row.cells.iter().copied().filter(is_name).collect()
}

fn filled(cells: &[&[u8]]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

pub(super) fn understand(text: &[u8], dialect: Dialect, format: Format) -> Result<Columns, Fault> {
    let sample = dialect.sample(text);
    let points: Vec<&Row> = sample.iter().filter(|row| dialect.may_be_point(row)).collect();
    // The first may be a title with a date in it, and any may be damaged.
    let mut by_width = points.clone();
    by_width.sort_by_key(|row| filled(&row.cells));
    let typical = by_width[points.len() / 2];
    let value = |row: &Row, column: usize| dialect.parse(row.cells.get(column)?);
    let is_numeric =
        |&column: &usize| 2 * points.iter().filter(|row| value(row, column).is_some()).count() >= points.len();
    let numeric: Vec<usize> = (0..filled(&typical.cells)).filter(is_numeric).collect();
    // A title may hold three numbers, but two like rows running are data.
    let is_data = |row: &Row| dialect.may_be_point(row) && numeric.iter().all(|&column| value(row, column).is_some());
    let first = sample
        .windows(2)
        .find(|pair| pair.iter().all(is_data))
        .map_or(typical.start, |pair| pair[0].start.min(typical.start));
    let before = sample.iter().rev().filter(|row| row.start < first && !dialect.may_be_point(row));
    let headers = before.map(|row| (row.start, names_in(row, dialect))).filter(|(_, names)| {
        let fits = if dialect.separator.is_some() { filled(names) >= 3 } else { names.len() == typical.cells.len() };
        fits && names.iter().all(|name| dialect.parse(name).is_none())
    });
    // R writes no name over its row names.
    let headers = headers.map(|(at, mut names)| {
        if names.len() + 1 == filled(&typical.cells) && text[typical.start] == b'"' && !names[0].is_empty() {
            names.insert(0, b"");
        }
        (at, names)
    });
    let headers: Vec<_> =
        headers.map(|(at, names)| (at, names.iter().map(|name| simplified(name)).collect::<Vec<_>>(), names)).collect();
    let named = headers.iter().find_map(|header| Some((header, find_all(&header.1, AXES)?)));
    // Between blanks, any title of the right length would pass for names.
    let header = named.map(|named| named.0).or(headers.first().filter(|_| dialect.separator.is_some()));
    let width = filled(&typical.cells).max(header.map_or(0, |header| filled(&header.2)));
    let mut names: Vec<String> = (1..=width).map(|column| format!("column {column}")).collect();
    for (name, given) in
        names.iter_mut().zip(header.iter().flat_map(|header| &header.2)).filter(|pair| !pair.1.is_empty())
    {
        *name = printable(given.trim_start_with(|c| "#/ ".contains(c)));
    }
    if let Some((at, simple, _)) = named.map(|named| named.0).or(headers.first()) {
        check_names(simple).map_err(|cause| Fault::on_line(text, *at, cause))?;
    }

    let values = |column: usize| points.iter().filter_map(move |row| value(row, column));
    let (axes, normal, colour) = match named {
        Some(((_, simple, _), axes)) => (axes, find_all(simple, NORMALS), find_all(simple, COLOURS)),
        None => {
            // Surveyors number their points in the first column.
            let are_distinct = || {
                let labels: foldhash::HashSet<u64> = values(numeric[0]).map(f64::to_bits).collect();
                let is_fractional = |&column: &usize| values(column).any(|value| value.fract() != 0.0);
                10 * labels.len() >= 9 * points.len() && numeric[1..4].iter().all(is_fractional)
            };
            let counts_up = numeric.len() > 3
                && points.len() > 2
                && values(numeric[0]).all(|number| number.fract() == 0.0)
                && (values(numeric[0]).is_sorted_by(|a, b| a < b) || are_distinct())
                && values(numeric[1]).any(|x| x.fract() != 0.0 && Some(x) != value(typical, numeric[1]));
            let Some((&axes, rest)) = numeric[usize::from(counts_up)..].split_first_chunk() else {
                return Err(Fault::on_line(
                    text,
                    typical.start,
                    "the rows do not have x, y and z in the same three columns",
                ));
            };
            let (normal, colour, intensity) = guess(rest, &points, &value);
            let has_role = |column: &usize| [normal, colour].iter().flatten().any(|triple| triple.contains(column));
            match header {
                Some((_, simple, _)) if are_axes(axes.map(|at| simple.get(at).map_or("", String::as_str))) => {}
                Some((at, ..)) if !rest.iter().all(has_role) => {
                    let cause = "no columns are named x, y and z, and several could be; rename those of the position";
                    return Err(Fault::on_line(text, *at, cause));
                }
                // Its columns have a fixed order.
                _ if format == Format::Pts => {}
                _ => {
                    let open =
                        axes.iter().chain(rest).take_while(|&&column| normal.is_none_or(|axes| column != axes[0]));
                    if let Some(doubt) = doubt(&open.map(|&column| values(column).collect()).collect::<Vec<_>>()) {
                        let cause = format!("column {} {doubt}, and may not be x; {REMEDY}", axes[0] + 1);
                        return Err(Fault::on_line(text, first, cause));
                    }
                }
            }
            let roles =
                colour.into_iter().flatten().zip(["red", "green", "blue"]).chain(intensity.map(|at| (at, "intensity")));
            roles.filter(|_| header.is_none()).for_each(|(column, name)| names[column] = name.into());
            (axes, normal, colour)
        }
    };
    let rows = TextRows { names, axes, normal, normal_place: width, ..TextRows::default() };
    Ok(Columns {
        rows,
        colour,
        header: header.map(|header| header.0),
        numbers: numeric.last().map_or(0, |last| last + 1),
    })
}

fn check_names(names: &[String]) -> Result<(), String> {
    let found = AXES.map(|choices| find(names, choices));
    let twice = found
        .iter()
        .flatten()
        .map(|&at| &names[at])
        .find(|&name| names.iter().filter(|&other| other == name).count() > 1);
    if let Some(name) = twice {
        return Err(format!("two columns are named {name}; rename the one that is not the position"));
    }
    match found.iter().position(Option::is_none) {
        Some(_) if find(names, &["lat", "latitude"]).is_some() => {
            Err("latitude and longitude are not lengths; project the points to x, y and z first".into())
        }
        Some(axis) if found.iter().flatten().count() == 2 => Err(format!("no column is named {}", AXES[axis][0])),
        _ => Ok(()),
    }
}

/// The normal, the colour and the intensity among columns with no names.
fn guess(
    columns: &[usize],
    points: &[&Row],
    value: &impl Fn(&Row, usize) -> Option<f64>,
) -> (Option<[usize; 3]>, Option<[usize; 3]>, Option<usize>) {
    let triples = |columns: &[usize]| -> Vec<[usize; 3]> {
        columns.windows(3).filter(|run| run[2] == run[0] + 2).map(|run| [run[0], run[1], run[2]]).collect()
    };
    let share = |triple: [usize; 3], test: &dyn Fn([f64; 3]) -> bool| {
        let passes = |row: &&&Row| test(triple.map(|column| value(row, column).unwrap_or(f64::NAN)));
        points.iter().filter(passes).count() as f64 / points.len() as f64
    };
    let is_unit = |triple: [f64; 3]| (crate::vector::length(triple) - 1.0).abs() < 0.02;
    // A point that has no normal has zeros.
    let is_normal = |&triple: &[usize; 3]| {
        let (units, zeros) = (share(triple, &is_unit), share(triple, &|values| values == [0.0; 3]));
        units + zeros > 0.9 && units > 0.1
    };
    let normal = triples(columns).into_iter().rev().find(is_normal);
    let rest: Vec<usize> =
        columns.iter().copied().filter(|column| normal.is_none_or(|axes| !axes.contains(column))).collect();
    let is_bytes = |triple: [f64; 3]| triple.iter().all(|it| it.fract() == 0.0 && (0.0..=255.0).contains(it));
    let is_shares = |triple: [f64; 3]| triple.iter().all(|it| (0.0..=1.0).contains(it));
    let is_colour = |triple: &[usize; 3]| share(*triple, &is_bytes).max(share(*triple, &is_shares)) > 0.99;
    let colours: Vec<[usize; 3]> = triples(&rest).into_iter().filter(is_colour).collect();
    let is_always = |column: usize, number: Option<f64>| points.iter().all(|row| value(row, column) == number);
    let is_opaque = |column: usize| is_always(column, Some(255.0));
    // An intensity comes before the colour, and an alpha, which is seldom anything but full, after it.
    let colour = match colours[..] {
        [first, second] if is_opaque(second[2]) && !is_always(first[0], value(points[0], first[0])) => Some(first),
        _ => colours.last().copied(),
    };
    let mut others = rest.iter().copied().filter(|column| colour.is_none_or(|channels| !channels.contains(column)));
    let intensity = others.next().filter(|&column| others.next().is_none() && !is_opaque(column));
    (normal, colour, intensity)
}
