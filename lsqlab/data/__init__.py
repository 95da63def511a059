"""From a user's table to a Dataset. `load.load_dataset` takes a file through these steps, in order:

    sources/     open it, and tell its kind: text, workbook, Parquet or frame
    layout/      in text or a sheet, find the separator, the header and the first row of data
    roles        which columns the settings ask for, and as what
    cells        only those columns, as the source holds them: typed values, or text
    conditions   the rows that `where` keeps and `test` holds out
    columns/     what the kept cells mean: numbers, dates, times or labels
    summaries/   refuse a row that only sums up the others
    points       leave out incomplete rows, and work out the response and the weights
    variables    fix each input's levels or origin, and turn it into numbers
    dataset      the result, with the Schema by which `scoring_rows` and `new_rows` read other tables alike

A `table.Table` carries the columns from `cells` on, and accounts for each row that is left out.
`spelling/` says what a single text may mean; only `columns/` decides, from the whole column.
`expressions/` are parsed once, and evaluated in a scope: a `table_scope`, or a model's inputs.
Where two readings would give different numbers, a step refuses, and names the key that settles it.
"""
