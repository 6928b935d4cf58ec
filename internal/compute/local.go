package compute

import (
	"bufio"
	"context"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/floatfmt"
	"github.com/tickside/tickside/internal/platform/spreadsheet"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/rules"
)

// Local is a computation on a person's own file. It spends only their time
// and memory, so the server's limits do not apply.
type Local struct {
	Symbol    string
	Timeframe api.Timeframe // zero if unknown
	Bars      indicators.Bars
	Calendar  *calendar.Calendar // for rules; nil for UTC
	Outputs   api.OutputSpecs
	Last      int // 0 keeps every entry
	MinBars   int
	Warnings  []string // about the bars
}

func (l Local) job(ctx context.Context) (*job, error) {
	outputs, err := newPlan(l.Outputs, l.Timeframe, true)
	if err != nil {
		return nil, err
	}
	j := &job{plan: outputs, bars: l.Bars, symbol: l.Symbol, last: l.Last, warnings: api.MergeWarnings(l.Warnings)}
	if l.Timeframe.Nominal() > 0 {
		j.timeframe = l.Timeframe.String()
	}
	if len(outputs.needs(l.Timeframe).Others) > 0 {
		return nil, api.Errorf(api.Unsupported, "one file cannot give an indicator another symbol or timeframe; "+
			"use tickside call compute --data FOLDER")
	}
	if err := j.derive(ctx, rules.NewMarket(l.Symbol, l.Bars, l.Timeframe, l.Calendar), rules.Source{}); err != nil {
		return nil, err
	}
	return j, outputs.checkMinimums(l.Bars.Len(), l.MinBars)
}

// JSON returns the result as compute by symbol gives it.
func (l Local) JSON(ctx context.Context) ([]byte, error) {
	j, err := l.job(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := j.describe(ctx, "files", l.Timeframe, false, l.MinBars); err != nil {
		return nil, err
	}
	return j.encode(ctx, make([]byte, 0, j.replyBytes()), 0)
}

// WriteCSV writes one row per bar: its time, then a column per series.
func (l Local) WriteCSV(ctx context.Context, w io.Writer) error {
	j, err := l.job(ctx)
	if err != nil {
		return err
	}
	header := []string{"time"}
	var columns []*floatfmt.Column
	err = j.evaluate(ctx, func(o *output, result indicators.Result) error {
		if result.Columns == nil {
			return api.Errorf(
				api.Unsupported,
				"%s has no value per bar, so it does not fit in CSV; use --json or the table",
				o.sentName,
			)
		}
		for k, column := range result.Columns {
			name, isCopied := o.name, false
			if o.Shape != indicators.Series {
				name, isCopied = name+"."+o.Fields[k].Name, o.Fields[k].Copied
			}
			header = append(header, spreadsheet.Text(name))
			columns = append(columns, &floatfmt.Column{Values: slices.Clone(column[j.firstKept():]), Exact: isCopied})
		}
		return nil
	})
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	if err := csv.NewWriter(out).WriteAll([][]string{header}); err != nil {
		return err
	}
	var row []byte
	for i, at := range j.bars.Time[j.firstKept():] {
		row = strconv.AppendInt(row[:0], at, 10)
		for _, column := range columns {
			row = append(row, ',')
			if math.Abs(column.Values[i]) <= math.MaxFloat64 {
				row = column.Append(row, i)
			}
		}
		row = append(row, '\n')
		if _, err := out.Write(row); err != nil {
			return err
		}
	}
	return out.Flush()
}
