package compute

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/floatfmt"
)

// encoder writes one result as JSON.
type encoder struct {
	jx.Writer
	times []int64
	from  int // the first bar that series include
	// listLimit cuts List outputs, if above 0; cut collects what it cut.
	listLimit int
	cut       []string
}

// encode appends the result of a job.
func (j *job) encode(ctx context.Context, dst []byte, listLimit int) ([]byte, error) {
	e := encoder{Writer: jx.Writer{Buf: dst}, times: j.bars.Time, from: j.firstKept(), listLimit: listLimit}
	e.RawStr(`{"symbol":`)
	e.Str(j.symbol)
	e.RawStr(`,"timeframe":`)
	e.Str(j.timeframe)
	e.RawStr(`,"candles":`)
	e.Int(j.bars.Len())
	if err := j.evaluate(ctx, e.output); err != nil {
		return nil, err
	}
	if j.meta != nil {
		meta := *j.meta
		warnings := slices.Concat(j.warnings, j.rangeWarnings())
		if e.cut != nil {
			meta.Truncated = strings.Join(
				e.cut,
				", ",
			) + " to keep the reply small; pass last (such as 20) for whole lists"
			warnings = append(warnings, meta.Truncated+".")
		}
		if warnings != nil {
			e.RawStr(`,"warnings":`)
			if err := e.marshal(warnings); err != nil {
				return nil, err
			}
		}
		e.RawStr(`,"meta":`)
		if err := e.marshal(meta); err != nil {
			return nil, err
		}
	}
	e.ObjEnd()
	return e.Buf, nil
}

// replyBytes is an upper estimate for all but unusually long lists.
func (j *job) replyBytes() int {
	const listBytes = 16 << 10
	kept := j.bars.Len() - j.firstKept()
	return j.plan.bytesPerBar()*kept + j.plan.lists()*listBytes + len(j.plan)*512
}

// A typical value has a sign, 15 digits, a point, a few leading zeros and a comma.
const valueBytes = 21

func (p plan) bytesPerBar() int {
	total := (p.series() + 1) * valueBytes
	for _, o := range p {
		if o.Shape == indicators.Rows {
			for _, field := range o.Fields {
				total += len(field.Name)
			}
		}
	}
	return total
}

func (p plan) lists() (count int) {
	for _, o := range p {
		if o.Shape == indicators.List {
			count++
		}
	}
	return count
}

func (e *encoder) output(o *output, result indicators.Result) error {
	e.Comma()
	e.FieldStart(o.name)
	switch o.Shape {
	case indicators.Series:
		e.series(result.Columns[0], false)
	case indicators.Group:
		e.ObjStart()
		for i, field := range o.Fields {
			e.FieldStart(field.Name)
			e.series(result.Columns[i], field.Copied)
			e.Comma()
		}
		e.Buf = closeWith(e.Buf, '}')
	case indicators.Rows:
		e.rows(o.Fields, result.Columns)
	case indicators.List:
		return e.marshal(e.shorten(o, result.Snapshot))
	case indicators.Snapshot:
		return e.marshal(result.Snapshot)
	}
	return nil
}

func (e *encoder) marshal(value any) error {
	encoded, err := json.Marshal(value)
	e.Raw(encoded)
	return err
}

// closeWith ends an array or an object in which every entry was followed by a comma.
func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

func (e *encoder) series(values []float64, copied bool) {
	column := floatfmt.Column{Values: values, Exact: copied}
	e.Buf = closeWith(column.AppendRange(append(e.Buf, '['), e.from, len(values)), ']')
}

func (e *encoder) rows(fields []indicators.Field, columns [][]float64) {
	keys, printed := make([]string, len(fields)), make([]floatfmt.Column, len(fields))
	for k, field := range fields {
		keys[k], printed[k] = `,"`+field.Name+`":`, floatfmt.Column{Values: columns[k], Exact: field.Copied}
	}
	dst := append(e.Buf, '[') //nolint:gocritic // a local slice stays in registers; it is stored back below
	for i := e.from; i < len(e.times); i++ {
		if math.IsNaN(columns[0][i]) {
			continue
		}
		dst = strconv.AppendInt(append(dst, `{"idx":`...), int64(i), 10)
		dst = strconv.AppendInt(append(dst, `,"time":`...), e.times[i], 10)
		for k, key := range keys {
			dst = printed[k].Append(append(dst, key...), i)
		}
		dst = append(dst, "},"...)
	}
	e.Buf = closeWith(dst, ']')
}

// shorten keeps the nearest items of a list sorted by distance, else the newest.
func (e *encoder) shorten(o *output, list any) any {
	items := reflect.ValueOf(list)
	if e.listLimit == 0 || items.Len() <= e.listLimit {
		return list
	}
	from, which := items.Len()-e.listLimit, "newest"
	if slices.ContainsFunc(o.Fields, func(f indicators.Field) bool { return f.Name == "distancePct" }) {
		from, which = 0, "nearest"
	}
	e.cut = append(e.cut, fmt.Sprintf("%s holds the %s %d of %d", o.name, which, e.listLimit, items.Len()))
	return items.Slice(from, from+e.listLimit).Interface()
}

// encodeSmall cuts lists, as little as it can, until the reply suits a model.
func (j *job) encodeSmall(ctx context.Context, dst []byte) (encoded []byte, err error) {
	for _, listLimit := range []int{0, 20, 10, 5, 3} {
		encoded, err = j.encode(ctx, dst, listLimit)
		if err != nil || len(encoded) <= api.ModelReplyBytes || j.plan.lists() == 0 {
			break
		}
	}
	return encoded, err
}
