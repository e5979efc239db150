use crate::{edit, samples::read, text};

const POINTS: [[f64; 3]; 3] = [[1234.5, -2.0, 0.25], [1235.5, 3.5, 0.5], [1236.25, 4.0, 1.0]];

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    for file in [
        "1234.5 -2 0.25\n1235.5 3.5 0.5\n1236.25 4 1",
        "North wall\r\n\r\n  1234.5\t-2   0.25\r\n1235.5 3.5 0.5\r\n# moved\r\n1236.25 4 1\r\nEND\r\n",
        "\u{feff}sep=;\nZ [m];Name;X [m];Y [m];\n0,25;a;1234,5;-2;\n;;;;\n0,5;b;1.235,5;3,5;\n1;\"c;\nd\";1 236,25;4;\n",
        "\"x\",\"y\",\"z\"\r\"1,234.5\",−2,.25\r\"1,235.5\",+3.5,5e-1\r\"1,236.25\",4,1\r",
        "Easting,Northing,Elevation\nm,m,m\n\"1234,5\",-2,\"0,25\"\n\"1235,5\",\"3,5\",\"0,5\"\n\"1236,25\",4,1\n",
        "7,1234.5,-2,0.25,kerb\n8,1235.5,3.5,0.5,wall\n9,1236.25,4,1\n",
        "id,x,y,z\n1,1234.5,-2,0.25\n2,1235.5,3.5,0.5\n3,1236.25,4,1\nTotal,3706.25,5.5,1.75\n",
        "1234.5,-2,0.25,7,8\n1235.5,3.5,0.5,n/a,n/a\n1236.25,4,1,7,8\n",
        "//Y X Z\n3\n-2 1234.5 0.25\n3.5 1235.5 0.5\n4 1236.25 1\n",
        "1234,5 -2 0,25\n1235,5 3,5 0,5\n1236,25 4 1\n",
    ] {
        assert_eq!(read("a.csv", file).unwrap().positions(), POINTS, "{file}");
        let wide: Vec<u8> = [0xfeff]
            .into_iter()
            .chain(file.trim_start_matches('\u{feff}').encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect();
        assert_eq!(read("a.csv", wide).unwrap().positions(), POINTS, "{file}");
        let moved = edit("a.csv", file, "b.csv", |_, [x, y, z]| [x + 0.125, y + 0.125, z]);
        assert_eq!(
            read("b.csv", moved.bytes).unwrap().positions(),
            POINTS.map(|[x, y, z]| [x + 0.125, y + 0.125, z]),
            "{file}"
        );
    }
}

#[test]
fn only_the_moved_cells_change() {
    let file = "id;x;y;z;note\r\n007; 1,5000 ;2,0000;3,0000;\"=a;b\"\r\n008;9,0000;2,5000;3,0000;\r\n";
    let moved = edit("a.csv", file, "b.csv", |k, [x, y, z]| [if k == 0 { 1.25 } else { x }, y, z]);
    assert_eq!(text(&moved), file.replace("1,5000", "1,25000"));
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    let file = "ply\nformat ascii 1.0\nelement vertex 1\nproperty int x\nproperty int y\nproperty int z\n\
        property int =SUM(1,2)\nend_header\n1 2 3 4\n";
    assert!(text(&edit("a.ply", file, "b.csv", |_, p| p)).starts_with("x,y,z,\"field =SUM(1,2)\"\n"));
}

#[test]
fn no_point_is_lost_to_a_second_header_or_a_ditto_mark() {
    let rows = "1,2,3\n4,5,6\n";
    assert_eq!(read("a.csv", format!("x,y,z\n{rows}x,y,z\n{rows}{rows}")).unwrap().positions().len(), 6);
    assert_eq!(read("a.csv", "1,2,3,kerb\n4,5,6,\"\n7,8,9,\"\n").unwrap().positions().len(), 3);
}

#[test]
fn point_numbers_and_row_names_are_not_x() {
    for file in [
        "100,1234.5,-2,0.25\n1,1235.5,3.5,0.5\n2,1236.25,4,1\n",
        "\"x\",\"y\",\"z\"\n\"1\",1234.5,-2,0.25\n\"2\",1235.5,3.5,0.5\n\"3\",1236.25,4,1\n",
    ] {
        assert_eq!(read("a.csv", file).unwrap().positions(), POINTS, "{file}");
    }
}

#[test]
fn an_empty_colour_cell_is_dark_and_an_empty_column_leaves_no_colour() {
    let vertices = |rows: &str| {
        let converted = edit("a.csv", format!("x,y,z,red,green,blue\n{rows}"), "b.obj", |_, at| at);
        let numbers = |line: &str| line.split(' ').skip(1).map(|word| word.parse().unwrap()).collect();
        text(&converted).lines().filter(|line| line.starts_with("v ")).map(numbers).collect::<Vec<Vec<f64>>>()
    };
    assert_eq!(vertices("1,2,3,255,255,\n4,5,6,0,0,255\n")[0], [1.0, 2.0, 3.0, 1.0, 1.0, 0.0]);
    assert_eq!(vertices("1,2,3,255,255,\n4,5,6,0,0,\n")[0], [1.0, 2.0, 3.0]);
}
