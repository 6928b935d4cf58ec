package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/formats"
	"github.com/tickside/tickside/internal/trading/calendar"
)

type computeCommand struct {
	File       string     `arg:"" help:"A bar file, or - for standard input."`
	Indicators []string   `arg:"" sep:"none" help:"TYPE, TYPE:param=value,param=value or NAME=TYPE:…, such as rsi ema:length=50 slow=sma:length=200."`
	Symbol     string     `help:"The symbol to read, if the file has several."`
	Last       int        `placeholder:"N" help:"Keep the newest N bars (default: 20 in a table, else all)."`
	JSON       bool       `xor:"format" help:"Print JSON."`
	CSV        bool       `xor:"format" help:"Print CSV: the time in Unix seconds, then a column per series."`
	Adjust     api.Adjust `enum:"none,splits,all" default:"splits" help:"Adjust earlier prices for: none, splits, or all (dividends too)."`
	barFileFlags
}

func (c *computeCommand) Run(ctx context.Context, common *commonFlags) error {
	if c.Last < 0 {
		return errors.New("--last must be at least 1")
	}
	outputs, err := compute.ParseSpecs(c.Indicators)
	if err != nil {
		return err
	}
	file, symbol, market, err := c.read()
	if err != nil {
		return err
	}
	found := actions.Find(&file)
	warnings := slices.Concat(file.Warnings, found.Warnings)
	if gaps := found.Gaps(file.Bars); len(gaps) > 0 {
		warnings = append(warnings, actions.GapWarning(cmp.Or(symbol, "The file"), gaps))
	}
	if c.Adjust != api.AdjustNone {
		var restated []int64
		file.Bars, restated = found.RestateSplitBars(file.Bars, file.Timeframe)
		for _, at := range restated {
			warnings = append(warnings, actions.RestatedWarning(at))
		}
	}
	file.Bars = found.Adjust(file.Bars, c.Adjust, math.MaxInt64)
	local := compute.Local{
		Symbol:    symbol,
		Timeframe: file.Timeframe,
		Bars:      file.Bars,
		Calendar:  market,
		Outputs:   outputs,
		Last:      c.Last,
		MinBars:   common.MinBars,
		Warnings:  warnings,
	}
	if c.CSV {
		for _, warning := range local.Warnings {
			fmt.Fprintln(stderr, "warning:", warning)
		}
		return local.WriteCSV(ctx, os.Stdout)
	}
	if !c.JSON && c.Last == 0 {
		local.Last = compute.DefaultLast
	}
	result, err := local.JSON(ctx)
	if err != nil {
		return err
	}
	return printResult(result, c.JSON)
}

func (c *computeCommand) read() (file barfile.File, symbol string, market *calendar.Calendar, err error) {
	options, err := c.options()
	if err != nil {
		return file, "", nil, err
	}
	series, err := c.readSeries(options)
	if err != nil {
		return file, "", nil, err
	}
	file, symbol = series.File, series.Symbol
	market = calendar.ForFile(calendar.File{
		Symbol: symbol, Zone: cmp.Or(file.Zone, options.Zone), Times: file.Bars.Time, Timeframe: file.Timeframe,
	})
	market.Attach(&file.Bars, file.Timeframe)
	return file, symbol, market, nil
}

// readSeries returns the file's only series, under the file's name, or else the one that --symbol names.
func (c *computeCommand) readSeries(options barfile.Options) (series barfile.Series, err error) {
	source, name := os.Stdin, ""
	if c.File != "-" {
		source, err = os.Open(c.File)
		if err != nil {
			return series, err
		}
		defer source.Close()
		name = filepath.Base(c.File)
	}
	all, err := formats.ReadOpened(name, source, options)
	if err == nil {
		series, err = formats.Choose(all, formats.Stem(name), c.Symbol)
	}
	if err != nil && c.File != "-" {
		return series, fmt.Errorf("%s: %w", c.File, err)
	}
	return series, err
}
