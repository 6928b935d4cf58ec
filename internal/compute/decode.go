package compute

import (
	"cmp"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// decodeRequest reads and checks a compute request, putting bars
// straight into the columns of spare, whose memory it reuses.
//
// Its errors have a Fault as their cause. A request that is both
// malformed and empty or too long is reported as the latter, with the schema's
// problems in the fault: wickworks' MCP and REST differ in which comes first.
//
// With wickworks set, an empty value beside bars is refused as wickworks refuses it, not taken as left out.
func decodeRequest(body []byte, maxBars int, spare indicators.Bars, wickworks bool) (*api.ComputeRequest, error) {
	body = jsonbind.Trim(body)
	if len(body) == 0 {
		body = []byte("{}")
	}
	body = jsonbind.Unquote(body, jx.Object)
	r := &requestReader{bars: barReader{columns: spare.Slice(0, 0), most: maxBars}, wickworks: wickworks}
	err := r.readRequest(body)
	if known, ok := errors.AsType[*api.Error](err); ok {
		return nil, known
	} else if err != nil {
		offset, reason := jsonbind.SyntaxError(body)
		invalid := Problem{Type: "json_invalid", Msg: "JSON decode error", Context: &ProblemContext{Reason: reason}}
		return nil, withProblems(nil, []Problem{invalid.at([]byte("{}"), index(int(offset)))})
	}
	r.request.Bars = r.bars.columns
	namesBars := r.request.Symbol != "" && (r.request.Timeframe != "" || r.hasFrequency)
	if r.bars.count == 0 && !wickworks && (namesBars || r.hasSymbols) {
		r.hasBars = false
	}
	if !r.hasBars && r.hasSymbols {
		return nil, api.Errorf(api.InvalidArgument,
			`unknown argument "symbols"; compute takes one symbol a call, such as `+
				`"symbol": "DEMO-FX". To compare many symbols, call scan_market`).
			At("symbols")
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
func decodeBySymbol(body []byte, noBars indicators.Bars) (*api.ComputeRequest, error) {
	request, err := jsonbind.Decode[api.ComputeRequest](body, nil)
	if err != nil {
		return nil, err
	}
	if len(request.Indicators) == 0 {
		return nil, noIndicators()
	}
	request.Bars, request.BySymbol = noBars, true
	return request, nil
}

func noIndicators() *api.Error {
	return api.Errorf(api.InvalidArgument, "indicators must not be empty").At("indicators")
}

func withProblems(err *api.Error, problems []Problem) *api.Error {
	if err == nil {
		err = schemaError(problems)
	}
	return err.Because(&Fault{Text: err.Message, Problems: problems})
}

type requestReader struct {
	request  api.ComputeRequest
	bars     barReader
	hasBars  bool
	problems []Problem
	// malformed is set when bars or indicators is not even of the right kind.
	malformed bool
	// These are arguments that mean nothing beside posted bars.
	hasFrequency, hasSymbols bool
	wickworks                bool
}

func (r *requestReader) report(problem *Problem, input jx.Raw, path ...api.Scalar) {
	if problem != nil && len(r.problems) < maxProblems {
		r.problems = append(r.problems, problem.at(input, path...))
	}
}

func (r *requestReader) checkSize() *api.Error {
	switch {
	case r.bars.count > r.bars.most:
		return api.Errorf(api.TooLarge, "too many bars: %d > MAX_BARS=%d", r.bars.count, r.bars.most).At("bars")
	case r.malformed:
		return nil
	case r.hasBars && r.bars.count == 0:
		return api.Errorf(api.InvalidArgument, "bars must not be empty").At("bars")
	case len(r.request.Indicators) == 0:
		return noIndicators()
	}
	return nil
}

// allProblems lists them in the order of the model's fields, whatever the request's.
func (r *requestReader) allProblems(body []byte) []Problem {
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
	return problems[:min(len(problems), maxProblems)]
}

var errSyntax = errors.New("not JSON")

// readRequest steps through the request's members itself, because the bar scanner works on the text
// and a jx.Decoder can neither give its position nor move to another.
func (r *requestReader) readRequest(body []byte) error {
	if !utf8.Valid(body) {
		return errSyntax
	}
	text, more := after(body, '{')
	if !more {
		r.malformed = true
		r.report(notObject, body)
		return jsonbind.Check(body)
	}
	if rest, ok := after(text, '}'); ok && len(rest) == 0 {
		return nil
	}
	for more {
		rest, err := r.readNextMember(text)
		if err != nil || string(skipSpace(rest)) == "}" {
			return err
		}
		text, more = after(rest, ',')
	}
	return errSyntax
}

// readNextMember reads the name and value that text starts with, and returns what follows them.
func (r *requestReader) readNextMember(text []byte) (rest []byte, err error) {
	key, text, err := cutValue(text)
	if err != nil {
		return nil, err
	}
	name, err := jx.DecodeBytes(key).Str()
	text, ok := after(text, ':')
	if err != nil || !ok {
		return nil, errSyntax
	}
	if name == "bars" {
		if rest, ok := r.bars.scan(text); ok {
			r.hasBars = true
			return rest, nil
		}
	}
	value, rest, err := cutValue(text)
	if err != nil {
		return nil, err
	}
	return rest, r.readMember(name, value)
}

// cutValue splits text after its first value, which is part of the request's own object.
func cutValue(text []byte) (value jx.Raw, rest []byte, err error) {
	text = skipSpace(text)
	value, err = jsonbind.RawValue(jx.DecodeBytes(text), 1)
	return value, text[len(value):], err
}

func (r *requestReader) readMember(name string, raw jx.Raw) error {
	isOwn := name == "last" || name == "history" || name == "end" // wickworks has none of these
	isList := name == "bars" && raw.Type() == jx.Array
	if jsonbind.IsEmpty(raw) && name != "indicators" && !isList && (isOwn || !r.wickworks) {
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
	case "adjust":
		if !r.wickworks {
			var adjust string
			adjust, problem = readLabel(raw, 32)
			r.request.Adjust = api.Adjust(adjust)
		}
	case "bars":
		r.hasBars = true
		if list := jsonbind.Unquote(raw, jx.Array); list.Type() == jx.Array {
			return r.bars.read(list)
		}
		problem, r.malformed = notList, true
	case "indicators":
		if object := jsonbind.Unquote(raw, jx.Object); object.Type() == jx.Object {
			return r.readOutputs(object)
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

func readMoment(raw jx.Raw) (api.Moment, *Problem) {
	text, ok := jsonbind.ScalarText(raw)
	if !ok {
		return api.Moment{}, notString
	}
	end, err := api.ParseMoment(api.Excerpt(text))
	if err != nil {
		return end, valueError(err.Error())
	}
	return end, nil
}

func (r *requestReader) readOutputs(object jx.Raw) (err error) {
	r.request.Indicators, err = jsonbind.ReadOutputs(object, r.wickworks, func(reason string, value jx.Raw) {
		r.report(valueError(reason), value, member("indicators"))
	})
	return err
}
