"""What cells mean: numbers, dates, times and factors."""
