package barfile

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tickside/tickside/indicators"
)

// actionField is a column that gives evidence of splits and dividends.
type actionField int

const (
	adjustedCloseField actionField = iota
	splitField
	dividendField
	actionFieldCount
)

var actionNames = [actionFieldCount]string{"an adjusted close", "a split", "a dividend"}

// noAction is the value of an empty cell in each column.
var noAction = [actionFieldCount]float64{splitField: 1}

// actionSynonyms holds each column's names as nameOf gives them.
var actionSynonyms = [actionFieldCount][]string{
	names("adjclose adjustedclose adjclosing adjustedclosing closeadj closeadjusted adjusted adj aclose " +
		"bereinigterschluss adjschluss clotureajustee cierreajustado fechamentoajustado chiusuraaggiustata " +
		"調整後終値 复权收盘价 수정종가"),
	names("split splits stocksplit stocksplits splitratio splitfactor splitcoefficient splitcoef splitcoeff " +
		"aktiensplit aktiensplits"),
	names("dividend dividends div divs dividendamount divamount divamt divcash cashdividend cashdividends " +
		"exdividend dividendpershare dividende dividenden dividendes dividendo dividendos dividendi 配当 配当金 分红 股息"),
}

// findActionColumns finds the columns of adjusted closes, splits and dividends. Their headings may carry the same
// ticker or unit as the close's does, as in AAPL.Adjusted beside AAPL.Close.
func (l *layout) findActionColumns() {
	var qualifier string
	if plain := plainFields(l.header); !plain.hasPrices() {
		_, qualifier, _ = qualifiedField(cellAt(l.header, l.fields[closeField]))
	}
	for column, heading := range l.header {
		if strings.Contains(heading, "%") || slices.Contains(l.fields[:], column) {
			continue
		}
		name := nameOf(heading)
		spellings := []string{name, strings.TrimPrefix(name, qualifier), strings.TrimSuffix(name, qualifier)}
		for f, synonyms := range actionSynonyms {
			isSynonym := func(spelling string) bool { return slices.Contains(synonyms, spelling) }
			isTaken := slices.ContainsFunc(l.actions, func(a actionColumn) bool { return a.field == actionField(f) })
			if !isTaken && slices.ContainsFunc(spellings, isSynonym) {
				l.actions = append(l.actions, actionColumn{actionField(f), column})
			}
		}
	}
}

// actionColumn is where a file has one of the action fields.
type actionColumn struct {
	field  actionField
	column int
}

// ambiguousAction is a cell such as 1.234, which is 1000 times greater if its mark turns out to group thousands.
type ambiguousAction struct {
	field actionField
	row   int
	mark  byte
}

// addActions appends a row's action cells. A cell that cannot be read costs a warning, but not the row's prices.
func (t *table) addActions(cells []string, line int) {
	for _, a := range t.actions {
		text := cellAt(cells, a.column)
		n, ok := parseAction(a.field, text)
		switch {
		case !ok && !isNull(text):
			t.badActions.add(line, cellRef{line, text}.errorf("is not %s", actionNames[a.field]))
			n.value = noAction[a.field]
		case n.value == 0:
			n.value = noAction[a.field]
		case n.ambiguous:
			t.numbers.of(n.mark).ambiguous.keepFirst(line, text)
			t.ambiguousActions = append(t.ambiguousActions,
				ambiguousAction{a.field, len(t.actionValues[a.field]), n.mark})
		}
		t.actionValues[a.field] = append(t.actionValues[a.field], n.value)
	}
}

// keepActionsOnly adds a row that has no usable prices if it has a split or a dividend, which the next bar will take.
func (t *table) keepActionsOnly(cells []string, wall int64, note rowNote) {
	hasAction := slices.ContainsFunc(t.actions, func(a actionColumn) bool {
		n, ok := parseAction(a.field, cellAt(cells, a.column))
		return ok && a.field != adjustedCloseField && n.value != 0 && n.value != noAction[a.field]
	})
	if !hasAction {
		return
	}
	note.flags |= noPrices
	t.hasFlaggedRows = true
	t.bars.Append(indicators.Bar{Time: wall})
	t.notes = append(t.notes, note)
	t.addActions(cells, int(note.line))
}

func (t *table) actionAt(f actionField, row int) float64 {
	if t.actionValues[f] == nil {
		return noAction[f]
	}
	return t.actionValues[f][row]
}

// mergeActions gives a row the split and the dividend of another row of the same bar, unless it has its own.
func (t *table) mergeActions(into, from int) {
	for _, f := range []actionField{splitField, dividendField} {
		if column := t.actionValues[f]; column != nil && column[into] == noAction[f] {
			column[into] = column[from]
		}
	}
}

// applyPending moves each action to the first bar at or after its time. Times must rise.
func (t *table) applyPending(pending []pendingAction) {
	for _, action := range pending {
		i, isSameBar := slices.BinarySearch(t.bars.Time, action.time)
		if i == t.bars.Len() {
			continue
		}
		if splits := t.actionValues[splitField]; splits != nil && (!isSameBar || splits[i] == 1) {
			splits[i] *= action.split
		}
		if dividends := t.actionValues[dividendField]; dividends != nil && (!isSameBar || dividends[i] == 0) {
			dividends[i] += action.dividend
		}
	}
}

var splitRatio = regexp.MustCompile(`^\s*([\d.,]+)[ -]*(?::|/|(?i:for))[ -]*([\d.,]+)\s*$`)

// parseAction reads a number. A split may also be written 4:1, 4/1 or 4-for-1.
func parseAction(f actionField, text string) (number, bool) {
	n, ok := parseNumber(text, false)
	if ok || f != splitField {
		return n, ok && (n.value >= 0 || f == adjustedCloseField)
	}
	parts := splitRatio.FindStringSubmatch(text)
	if parts == nil {
		return number{}, false
	}
	after, _ := parseNumber(parts[1], false)
	before, _ := parseNumber(parts[2], false)
	if after.value == 0 || before.value == 0 {
		return number{}, false
	}
	return number{value: after.value / before.value}, true
}

// ungroupActions corrects the ambiguous cells whose mark groups thousands.
func (t *table) ungroupActions(grouping byte) {
	for _, cell := range t.ambiguousActions {
		if cell.mark == grouping && cell.row < t.bars.Len() { // a last row may have been cut
			value := &t.actionValues[cell.field][cell.row]
			*value = math.Round(*value * 1000)
		}
	}
}
