package api

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/indicators"
)

// DecodeCompute reads and checks a compute request, putting bars
// straight into the columns of spare, whose memory it reuses.
//
// Its errors have a ComputeFault as their cause. A request that is both
// malformed and empty or too long is reported as the latter, with the schema's
// problems in the fault: wickworks' MCP and REST differ in which comes first.
//
// With wickworks set, an empty value beside bars is refused as wickworks refuses it, not taken as left out.
func DecodeCompute(body []byte, maxBars int, spare indicators.Bars, wickworks bool) (*ComputeRequest, error) {
	body = TrimJSON(body)
	if len(body) == 0 {
		body = []byte("{}")
	}
	body = unquote(body, jx.Object)
	r := new(computeReader)
	restart := func(echo bool) {
		*r = computeReader{bars: barReader{columns: spare.Slice(0, 0), most: maxBars, echo: echo}, wickworks: wickworks}
	}
	var err error
	if restart(false); !r.readPlain(body) {
		restart(false)
		if err = ReadWhole(body, r.readRequest); err == nil && len(r.bars.problems) > 0 {
			restart(true)
			err = ReadWhole(body, r.readRequest)
		}
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return nil, known
	} else if err != nil {
		offset, reason := SyntaxError(body)
		invalid := Problem{Type: "json_invalid", Msg: "JSON decode error", Context: &ProblemContext{Reason: reason}}
		return nil, withProblems(nil, []Problem{invalid.at([]byte("{}"), index(int(offset)))})
	}
	r.request.Bars = r.bars.columns
	namesBars := r.request.Symbol != "" && (r.request.Timeframe != "" || r.hasFrequency)
	if r.bars.count == 0 && !wickworks && (namesBars || r.hasSymbols) {
		r.hasBars = false
	}
	if !r.hasBars && r.hasSymbols {
		return nil, Errorf(InvalidArgument, `unknown argument "symbols"; compute takes one symbol a call, such as `+
			`"symbol": "DEMO-FX". To compare many symbols, call scan_market`).At("symbols")
	}
	r.request.BySymbol = !r.hasBars && namesBars
	if sizeErr, problems := r.checkSize(), r.allProblems(body); sizeErr != nil || len(problems) > 0 {
		return nil, withProblems(sizeErr, problems)
	}
	if r.request.BySymbol {
		return decodeBySymbol(body, r.request.Bars)
	}
	return &r.request, nil
}

// decodeBySymbol reads a request with no bars as strictly as any other tool's.
func decodeBySymbol(body []byte, noBars indicators.Bars) (*ComputeRequest, error) {
	request, err := Decode[ComputeRequest](body, nil)
	if err != nil {
		return nil, err
	}
	if len(request.Indicators) == 0 {
		return nil, noIndicators()
	}
	request.Bars, request.BySymbol = noBars, true
	return request, nil
}

func noIndicators() *Error {
	return Errorf(InvalidArgument, "indicators must not be empty").At("indicators")
}

func withProblems(err *Error, problems []Problem) *Error {
	if err == nil {
		err = schemaError(problems)
	}
	return err.Because(&ComputeFault{Text: err.Message, Problems: problems})
}

type computeReader struct {
	request  ComputeRequest
	bars     barReader
	hasBars  bool
	problems []Problem
	// malformed is set when bars or indicators is not even of the right kind.
	malformed bool
	// These are arguments that mean nothing beside posted bars.
	hasFrequency, hasSymbols bool
	wickworks                bool
}

func (r *computeReader) report(problem *Problem, input jx.Raw, path ...Scalar) {
	if problem != nil && len(r.problems) < mostProblems {
		r.problems = append(r.problems, problem.at(input, path...))
	}
}

func (r *computeReader) checkSize() *Error {
	switch {
	case r.bars.count > r.bars.most:
		return Errorf(TooLarge, "too many bars: %d > MAX_BARS=%d", r.bars.count, r.bars.most).At("bars")
	case r.malformed:
		return nil
	case r.hasBars && r.bars.count == 0:
		return Errorf(InvalidArgument, "bars must not be empty").At("bars")
	case len(r.request.Indicators) == 0:
		return noIndicators()
	}
	return nil
}

// allProblems lists them in the order of the model's fields, whatever the request's.
func (r *computeReader) allProblems(body []byte) []Problem {
	problems := slices.Concat(r.problems, r.bars.problems)
	if !r.hasBars && !r.request.BySymbol && jx.Raw(body).Type() == jx.Object {
		problems = append(problems, fieldMissing.at(body, member("bars")))
	}
	if len(problems) == 0 && r.bars.unsorted {
		problems = append(problems, timesUnsorted.at(body))
	}
	rank := func(p Problem) int {
		return slices.Index([]string{"symbol", "timeframe", "bars", "indicators"}, p.Loc[min(1, len(p.Loc)-1)].Text)
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(rank(a), rank(b)) })
	return problems[:min(len(problems), mostProblems)]
}

func (r *computeReader) readRequest(d *jx.Decoder) error {
	if d.Next() != jx.Object {
		raw, err := RawValue(d, 0)
		r.malformed = true
		r.report(notObject, raw)
		return err
	}
	return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		if string(key) == "bars" && d.Next() == jx.Array {
			r.hasBars = true
			return r.bars.read(d)
		}
		name := string(key)
		raw, err := RawValue(d, 1)
		if err != nil {
			return err
		}
		return r.readMember(name, raw)
	})
}

func (r *computeReader) readMember(name string, raw jx.Raw) error {
	isOwn := name == "last" || name == "history" || name == "end" // wickworks has none of these
	if IsEmpty(raw) && name != "indicators" && (isOwn || !r.wickworks) {
		return nil
	}
	var problem *Problem
	switch name {
	case "frequency":
		r.hasFrequency = true
	case "symbols":
		r.hasSymbols = true
	case "start":
		if !r.wickworks {
			r.request.Start, problem = readMoment(raw)
		}
	case "bars":
		r.hasBars = true
		if list := unquote(raw, jx.Array); list.Type() == jx.Array {
			return r.bars.read(jx.DecodeBytes(list))
		}
		problem, r.malformed = notList, true
	case "indicators":
		if object := unquote(raw, jx.Object); object.Type() == jx.Object {
			r.request.Indicators = nil
			return jx.DecodeBytes(object).Obj(r.readOutput)
		}
		problem, r.malformed = notDictionary, true
	case "symbol":
		r.request.Symbol, problem = readLabel(raw, 128)
	case "timeframe":
		r.request.Timeframe, problem = readLabel(raw, 32)
	case "last":
		r.request.Last, problem = readCount(raw)
	case "history":
		r.request.History, problem = readCount(raw)
	case "end":
		r.request.End, problem = readMoment(raw)
	}
	r.report(problem, raw, member(name))
	return nil
}

func readLabel(raw jx.Raw, most int) (string, *Problem) {
	label, err := jx.DecodeBytes(raw).Str()
	if err != nil {
		return "", notString
	}
	if utf8.RuneCountInString(label) > most {
		return label, longerThan(most)
	}
	return label, nil
}

func readCount(raw jx.Raw) (int, *Problem) {
	count, problem := asInteger(looseNumber(raw))
	if problem == nil && count < 1 {
		problem = notPositive
	}
	return int(min(count, 1<<30)), problem
}

func readMoment(raw jx.Raw) (Moment, *Problem) {
	text, ok := scalarText(raw)
	if !ok {
		return Moment{}, notString
	}
	end, err := ParseMoment(Excerpt(text))
	if err != nil {
		return end, valueError(err.Error())
	}
	return end, nil
}

// No type has more than a dozen spellings of parameters, or needs a long name.
const (
	mostParameters = 64
	mostNameBytes  = 256
)

func (r *computeReader) readOutput(d *jx.Decoder, name string) error {
	raw, err := d.Raw()
	if err != nil {
		return err
	}
	if len(name) > mostNameBytes {
		return Errorf(InvalidArgument, "output name %q is longer than %d bytes", Excerpt(name), mostNameBytes).At("indicators")
	}
	if IsEmpty(raw) && !r.wickworks {
		return nil
	}
	spec := OutputSpec{Name: name, Type: name}
	if raw = unquote(TrimJSON(raw), jx.Object); raw.Type() == jx.Object {
		err = jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, parameter string) error {
			value, err := d.Raw()
			if err != nil || IsEmpty(value) && !r.wickworks {
				return err
			}
			return spec.readParameter(parameter, TrimJSON(value))
		})
	} else if string(raw) != "true" {
		r.report(valueError("indicator '"+name+"' must be true or an object"), raw, member("indicators"))
	}
	if len(r.request.Indicators) == MaxOutputs {
		return Errorf(TooLarge, "too many outputs: a request may ask for at most %d indicators", MaxOutputs).At("indicators")
	}
	r.request.Indicators = append(r.request.Indicators, spec)
	return err
}

func (s *OutputSpec) readParameter(name string, raw jx.Raw) error {
	text, isScalar := scalarText(raw)
	if name == "type" {
		if s.Type = Excerpt(text); !isScalar {
			s.Type = Excerpt(string(raw))
		}
		return nil
	}
	var value indicators.Value
	if raw.Type() == jx.String {
		value = indicators.TextValue(Excerpt(text))
	} else if number, err := strconv.ParseFloat(text, 64); err == nil {
		value = indicators.NumberValue(number)
	}
	if len(s.Args) == mostParameters {
		return Errorf(InvalidArgument, "indicator '%s': too many parameters", s.Name).At("indicators." + s.Name)
	}
	s.Args = append(s.Args, indicators.Arg{Name: Excerpt(name), Value: value})
	return nil
}
