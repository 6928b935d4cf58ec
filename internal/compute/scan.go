package compute

import "bytes"

// Bars are nearly all of a request, and nearly always flat objects of numbers and times.
// Scanning those directly takes under half of the general reader's time. This
// file only finds the values: the rules are barReader's, and whatever is
// unusual or wrong is read again by the general reader.

// scan reads an array of plain bars, and returns the text after it. ok is false for anything else.
func (r *barReader) scan(text []byte) (rest []byte, ok bool) {
	r.reset(false)
	var labels [16]label
	for text, ok = after(text, '['); ok; text, ok = after(text, ',') {
		text, ok = r.scanBar(text, &labels)
		if !ok {
			return nil, false
		}
		r.count++
		r.finishBar()
		if len(r.problems) > 0 {
			return nil, false
		}
		rest, ok = after(text, ']')
		if ok {
			return rest, true
		}
	}
	return nil, false
}

// label is what comes before a member's value, such as ,"open":
type label struct {
	text []byte
	slot int
}

// scanBar reads one bar. Its labels are nearly always those of the bar before, and are then only compared.
func (r *barReader) scanBar(text []byte, labels *[16]label) (rest []byte, ok bool) {
	r.present = 0
	for k, mark := 0, byte('{'); ; k, mark = min(k+1, len(labels)-1), ',' {
		known := &labels[k]
		if known.text == nil || !bytes.HasPrefix(text, known.text) {
			rest, ok = after(text, '}')
			if ok && k > 0 {
				return rest, true
			}
			*known = scanLabel(text, mark)
			if known.text == nil {
				return nil, false
			}
		}
		text = skipSpace(text[len(known.text):])
		value, length := scanNumber(text)
		if length == 0 || isISO(known.slot) {
			length = r.scanOther(known.slot, text)
			if length == 0 {
				return nil, false
			}
		} else if known.slot >= 0 {
			r.setNumber(known.slot, value)
		}
		text = text[length:]
	}
}

// scanLabel reads mark, a plain name and a colon. It returns no text for anything else.
func scanLabel(text []byte, mark byte) label {
	name, hasMark := after(text, mark)
	name, hasQuote := after(name, '"')
	end := 0
	for end < len(name) && name[end]-'A' <= 'z'-'A' && name[end] != '\\' {
		end++
	}
	if hasMark && hasQuote && end < len(name) && name[end] == '"' {
		if rest, ok := after(name[end+1:], ':'); ok {
			return label{text[:len(text)-len(rest)], slotOf(name[:end])}
		}
	}
	return label{}
}

// scanOther reads a time in a string, or a word or a string under an unknown name. length is 0 for anything else.
func (r *barReader) scanOther(slot int, text []byte) (length int) {
	if len(text) > 0 && text[0] == '"' && (slot < 0 || isISO(slot)) {
		end := 1
		for end < len(text) && text[end]-' ' <= '~'-' ' && text[end] != '"' && text[end] != '\\' {
			end++
		}
		if end == len(text) || text[end] != '"' {
			return 0
		}
		if slot >= 0 {
			r.setMoment(slot, string(text[1:end]))
		}
		return end + 1
	}
	for _, word := range []string{"true", "false", "null"} {
		if slot < 0 && bytes.HasPrefix(text, []byte(word)) {
			return len(word)
		}
	}
	return 0
}

// after returns what follows mark, if that is next but for white space.
func after(text []byte, mark byte) (rest []byte, ok bool) {
	text = skipSpace(text)
	if len(text) > 0 && text[0] == mark {
		return text[1:], true
	}
	return nil, false
}

func skipSpace(text []byte) []byte {
	const spaces uint64 = 1<<' ' | 1<<'\t' | 1<<'\r' | 1<<'\n'
	for len(text) > 0 && text[0] <= ' ' && spaces>>text[0]&1 != 0 {
		text = text[1:]
	}
	return text
}
