/* execute.c - the dispatch loop. opcodes.def says what each instruction's fields mean. */
#include <sys/param.h>

#include "dcore/aggregate/key.h"
#include "dcore/host/name_pool.h"
#include "dcore/vm/machine.h"

static inline struct key build_key(struct vm *vm, const struct instruction *instruction,
				   size_t count)
{
	const uint32_t *list = &vm->code.lists.items[instruction->a];
	struct ir *const *parts = instruction->node->operands;
	char *end = vm->key;

	for (size_t i = 0; i < count; i++)
		end = key_append(
			end, parts[i]->type,
			(union scalar_or_text){ vm->code.registers.items[list[i]].integer });
	return (struct key){ vm->key, end - vm->key };
}

static struct key element_key(struct vm *vm, const struct instruction *instruction)
{
	return build_key(vm, instruction, instruction->node->operand_count);
}

static OUT_OF_LINE struct tally *find_row(struct vm *vm, struct aggregate *rows,
					  const struct instruction *instruction)
{
	struct key key = build_key(vm, instruction, rows->definition->key_count);

	return aggregate_row(rows, key.bytes, key.size);
}

static ALWAYS_INLINE struct key_parts gather_key(const union word *registers, const uint32_t *list,
						 size_t count, unsigned passing_texts)
{
	struct key_parts key = { .count = count, .passing_texts = passing_texts };

	for (size_t i = 0; i < count; i++)
		key.values[i].integer = registers[list[i]].integer;
	return key;
}

static OUT_OF_LINE struct tally *recall_or_find(struct vm *vm, struct aggregate *rows,
						const struct instruction *instruction)
{
	const uint32_t *list = &vm->code.lists.items[instruction->a];
	size_t count = rows->definition->key_count;
	struct key_parts key = gather_key(vm->code.registers.items, list, count, list[count]);
	struct tally *tally = aggregate_recall(rows, &key);

	if (tally || !(tally = find_row(vm, rows, instruction)))
		return tally;
	for (size_t i = 0; i < count; i++)
		if (name_pool_has(vm->host->names, key.values[i].text))
			key.passing_texts &= ~(1U << i);
	aggregate_remember(rows, key, tally);
	return tally;
}

static ALWAYS_INLINE struct tally *recall(const union word *registers, const uint32_t *list,
					  const struct aggregate *rows, size_t count,
					  unsigned passing_texts)
{
	struct key_parts key = gather_key(registers, list, count, passing_texts);

	return aggregate_recall(rows, &key);
}

/* With constants, so that these need no loops: no key, one part, or two that end in no text. */
static ALWAYS_INLINE struct tally *recall_usual_key(const struct vm *vm,
						    const struct aggregate *rows,
						    const struct instruction *instruction)
{
	const union word *registers = vm->code.registers.items;
	const uint32_t *list = &vm->code.lists.items[instruction->a];
	size_t count = rows->definition->key_count;

	if (count == 1)
		return list[1] ? recall(registers, list, rows, 1, 1)
			       : recall(registers, list, rows, 1, 0);
	if (count == 2 && list[2] <= 1)
		return list[2] ? recall(registers, list, rows, 2, 1)
			       : recall(registers, list, rows, 2, 0);
	return count ? NULL : recall(registers, list, rows, 0, 0);
}

static OUT_OF_LINE bool add_change(struct vm *vm, const struct instruction *instruction,
				   int64_t value, int64_t count)
{
	const struct aggregation *aggregation = instruction->node->aggregation;
	struct key key = build_key(vm, instruction, aggregation->key_count);

	return changes_add(vm->changes, aggregation->index, key.bytes, key.size, int128_of(value),
			   count);
}

static ALWAYS_INLINE void aggregate(struct vm *vm, const struct instruction *instruction,
				    int64_t value, int64_t count)
{
	struct aggregate *rows = &vm->aggregates[instruction->result];
	struct tally *tally = instruction->opcode == DO_AGGREGATE
				      ? recall_usual_key(vm, rows, instruction)
						?: recall_or_find(vm, rows, instruction)
				      : find_row(vm, rows, instruction);

	if (tally)
		aggregate_add(rows, tally, value, count);
	else
		rows->is_incomplete = true;
	if (!tally || (vm->changes && !add_change(vm, instruction, value, count)))
		vm_count_aggregation_drops(vm, vm->firing->cpu, 1);
}

static uint8_t *new_zeros(struct vm *vm, size_t size)
{
	return memset(memory_temporary(&vm->memory, size), 0, size);
}

/* After a drop, the writes go to bytes that nothing will read. */
static uint8_t *make_element(struct vm *vm, const struct instruction *instruction)
{
	const struct variable *variable = instruction->node->variable;

	return variables_make(&vm->variables, variable, element_key(vm, instruction))
		       ?: new_zeros(vm, vm->code.homes[variable->index].size);
}

static uint8_t *new_call_stack(struct vm *vm, uint64_t address_space, const uint64_t *frames,
			       size_t depth)
{
	struct call_stack *stack = memory_temporary(&vm->memory, call_stack_size(depth));

	*stack = (struct call_stack){ address_space, depth };
	if (depth)
		memcpy(stack->frames, frames, depth * sizeof(*frames));
	return (uint8_t *)stack;
}

static uint8_t *take_stack(struct vm *vm, const struct instruction *instruction,
			   uint64_t address_space)
{
	bool is_user = instruction->node->type->kind == TYPE_USTACK;
	struct stack_trace trace = is_user ? firing_ustack(vm->firing) : vm->firing->stack;
	uint8_t *stack =
		new_call_stack(vm, address_space, trace.frames, MIN(trace.depth, instruction->c));

	/* stack(5) asks for five frames, but stack() for all of them. */
	if (!instruction->node->type->length && trace.depth >= instruction->c)
		((struct call_stack *)stack)->frames[instruction->c - 1] = FRAME_CUT;
	return stack;
}

static bool ask_host(struct vm *vm, enum fact fact, int64_t index, union word *result)
{
	union scalar_or_text value = { 0 };
	const char *reason = vm->host->fact(vm->host, vm->firing, fact, index, &value);

	result->integer = value.integer;
	return !reason || fault_raise(&vm->fault, FAULT_UNKNOWN, 0, reason);
}

static uint64_t divide(enum opcode opcode, union word left, union word right)
{
	/* The processor traps on INT64_MIN / -1, which D wraps. */
	if (opcode == DO_DIVIDE)
		return right.integer == -1 ? -left.bits : (uint64_t)(left.integer / right.integer);
	if (opcode == DO_REMAINDER)
		return right.integer == -1 ? 0 : left.integer % right.integer;
	return opcode == DO_DIVIDE_UNSIGNED ? left.bits / right.bits : left.bits % right.bits;
}

static inline uint64_t peek(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	/* Constant sizes, so that the common ones are a single load. */
	if (size == sizeof(uint64_t))
		memcpy(&value, bytes, sizeof(uint64_t));
	else if (size == sizeof(uint32_t))
		memcpy(&value, bytes, sizeof(uint32_t));
	else
		memcpy(&value, bytes, size);
	return value;
}

static bool refuse_index(struct vm *vm, const struct ir *field, int64_t offset)
{
	return fault_raise(&vm->fault, FAULT_BAD_INDEX, offset / (int64_t)(field->type->size ?: 1),
			   NULL);
}

/* An array's text is always copied, since a later store to the array could take away its NUL. */
static const char *cut_text(struct vm *vm, const struct instruction *instruction, const char *text)
{
	size_t length = strnlen(text, instruction->c);

	if (instruction->node->kind == IR_FACT && length < instruction->c)
		return text;
	return memory_copy_text(&vm->memory, text, length);
}

static const char *stored_text_of(const uint8_t *bytes)
{
	const struct stored_text *stored = (const struct stored_text *)bytes;

	return stored->is_set ? stored->text : NULL;
}

static uint8_t *pad_text(struct vm *vm, const char *text, size_t size)
{
	return text ? (uint8_t *)strncpy(memory_temporary(&vm->memory, size), text, size) : NULL;
}

static void store_text(uint8_t *bytes, const char *text, size_t size)
{
	size_t length = text && size ? strnlen(text, size - 1) : 0;

	memmove(bytes, text ?: "", length);
	memset(bytes + length, 0, size - length);
}

static int64_t compare_text(const char *left, const char *right)
{
	return left && right ? strcmp(left, right) : !right - !left;
}

#define RESULT (registers[now->result])
#define A (registers[now->a])
#define B (registers[now->b])
#define C (registers[now->c])

/* The default case only spares the switch a check of its range. */
#pragma GCC diagnostic error "-Wswitch-enum"

const struct instruction *vm_execute(struct vm *vm, const struct instruction *next)
{
	union word *registers = vm->code.registers.items;

	for (;;) {
		const struct instruction *now = next++;

		switch (now->opcode) {
		case DO_END:
			return NULL;
		case DO_MOVE:
			RESULT = A;
			break;
		case DO_JUMP:
			next = &vm->code.instructions.items[now->c];
			break;
		case DO_JUMP_IF_EQUAL:
			if (A.bits == B.bits)
				next = &vm->code.instructions.items[now->c];
			break;
		case DO_JUMP_IF_DIFFERENT:
			if (A.bits != B.bits)
				next = &vm->code.instructions.items[now->c];
			break;

		case DO_ADD:
			RESULT.bits = A.bits + B.bits;
			break;
		case DO_SUBTRACT:
			RESULT.bits = A.bits - B.bits;
			break;
		case DO_MULTIPLY:
			RESULT.bits = A.bits * B.bits;
			break;
		case DO_DIVIDE:
		case DO_DIVIDE_UNSIGNED:
		case DO_REMAINDER:
		case DO_REMAINDER_UNSIGNED:
			if (!B.bits) {
				fault_raise(&vm->fault, FAULT_DIVISION_BY_ZERO, 0, NULL);
				return now;
			}
			RESULT.bits = divide(now->opcode, A, B);
			break;
		case DO_SHIFT_LEFT:
			RESULT.bits = A.bits << B.bits % 64;
			break;
		case DO_SHIFT_RIGHT:
			RESULT.integer = A.integer >> B.bits % 64;
			break;
		case DO_SHIFT_RIGHT_UNSIGNED:
			RESULT.bits = A.bits >> B.bits % 64;
			break;
		case DO_AND:
			RESULT.bits = A.bits & B.bits;
			break;
		case DO_OR:
			RESULT.bits = A.bits | B.bits;
			break;
		case DO_XOR:
			RESULT.bits = A.bits ^ B.bits;
			break;
		case DO_EQUAL:
			RESULT.bits = A.bits == B.bits;
			break;
		case DO_DIFFERENT:
			RESULT.bits = A.bits != B.bits;
			break;
		case DO_LESS:
			RESULT.bits = A.integer < B.integer;
			break;
		case DO_LESS_UNSIGNED:
			RESULT.bits = A.bits < B.bits;
			break;
		case DO_AT_MOST:
			RESULT.bits = A.integer <= B.integer;
			break;
		case DO_AT_MOST_UNSIGNED:
			RESULT.bits = A.bits <= B.bits;
			break;
		case DO_SIGN_EXTEND:
			RESULT.integer = (int64_t)(A.bits << (64 - now->c)) >> (64 - now->c);
			break;
		case DO_ZERO_EXTEND:
			RESULT.bits = A.bits << (64 - now->c) >> (64 - now->c);
			break;
		case DO_KEEP_ADDRESS:
			RESULT = is_made_up_address(A.bits) ? A : B;
			break;

		case DO_ARGUMENT:
			RESULT.integer = vm->arguments[now->c];
			break;
		case DO_TIMESTAMP:
			RESULT.bits = vm->firing->timestamp;
			break;
		case DO_CPU:
			RESULT.integer = vm->firing->cpu;
			break;
		case DO_TID:
			RESULT.integer = vm->firing->tid;
			break;
		case DO_ERRNO:
			RESULT.integer = vm->firing->error;
			break;
		case DO_ID:
			RESULT.bits = vm->probe->id;
			break;
		case DO_EPID:
			RESULT.bits = vm->enabling->epid;
			break;
		case DO_PROBE_PART:
			RESULT.text = *(const char *const *)((const char *)vm->probe + now->c);
			break;
		case DO_FACT:
			if (!ask_host(vm, now->c, A.integer, &RESULT))
				return now;
			break;
		case DO_STACK:
			RESULT.bytes = take_stack(vm, now, A.bits);
			break;
		case DO_SYMBOL:
			RESULT.bytes = new_call_stack(vm, A.bits, &B.bits, 1);
			break;

		case DO_LOAD_SELF:
			RESULT.integer = variables_load_self(&vm->variables, now->c);
			break;
		case DO_STORE_SELF:
			variables_store_self(&vm->variables, now->c, now->b, A.integer);
			break;
		case DO_FIND_ELEMENT:
			RESULT.bytes = variables_find(&vm->variables, now->node->variable,
						      element_key(vm, now));
			break;
		case DO_MAKE_ELEMENT:
			RESULT.bytes = make_element(vm, now);
			break;
		case DO_STORE_ELEMENT:
			variables_store(&vm->variables, now->node->variable, element_key(vm, now),
					B);
			break;
		case DO_REQUIRE_KNOWN:
			if (!loss_has_spared(vm, now->node->variable, element_key(vm, now)))
				next = loss_skip_statement(vm, now);
			break;
		case DO_NOTE_KNOWN:
			loss_note_assignment(vm, now->node->variable, element_key(vm, now));
			break;

		case DO_PEEK:
			RESULT.bits = peek(A.bytes, now->c);
			break;
		case DO_POKE:
			memcpy(A.bytes, &B, now->c);
			break;
		case DO_REQUIRE_INDEX:
			if (A.bits >= B.bits &&
			    !fault_raise(&vm->fault, FAULT_BAD_INDEX, A.bits, NULL))
				return now;
			break;
		case DO_FIELD:
			if (B.bits > now->c && !refuse_index(vm, now->node, B.integer))
				return now;
			RESULT.bits = A.bits + B.bits;
			break;
		case DO_STORE_VARIABLE:
			value_store(now->node->type, A.bytes, B);
			break;
		case DO_STORE_BYTES:
			memmove(A.bytes, B.bytes, now->c);
			break;
		case DO_ZEROS:
			RESULT.bytes = new_zeros(vm, now->c);
			break;

		case DO_LOAD_TEXT:
			RESULT.text = stored_text_of(A.bytes);
			break;
		case DO_CUT_TEXT:
			RESULT.text = cut_text(vm, now, A.text);
			break;
		case DO_PAD_TEXT:
			RESULT.bytes = pad_text(vm, A.text, now->c);
			break;
		case DO_STORE_TEXT:
			store_text(A.bytes, B.text, now->c);
			break;
		case DO_REQUIRE_TEXT:
			if (!A.text && !fault_raise(&vm->fault, FAULT_BAD_ADDRESS, 0, NULL))
				return now;
			break;
		case DO_TEXT_OR_EMPTY:
			RESULT.text = A.text ?: "";
			break;
		case DO_COMPARE_TEXT:
			RESULT.integer = compare_text(A.text, B.text);
			break;

		case DO_READ:
			RESULT.text = (const char *)memory_read(
				&vm->memory, space_of(now->node->type, A.bits), A.bits, C.bits);
			if (!RESULT.text)
				return now;
			break;
		case DO_READ_TEXT:
			RESULT.text = memory_read_text(
				&vm->memory, space_of(now->node->type, A.bits), A.bits, now->c);
			if (!RESULT.text)
				return now;
			break;
		case DO_WRITABLE:
			RESULT.bytes = memory_writable(&vm->memory, A.bits, now->c);
			if (!RESULT.bytes)
				return now;
			break;
		case DO_EXPOSE:
			RESULT.bits =
				A.bytes ? memory_expose(&vm->memory, A.bytes, now->c, now->b) : 0;
			break;

		case DO_CALL:
			if (!vm_call(vm, now))
				return now;
			break;
		case DO_AGGREGATE:
		case DO_AGGREGATE_LONG:
			aggregate(vm, now, B.integer, C.integer);
			break;
		case DO_RECORD:
			vm_record_value(vm, now);
			break;
		case DO_ACTION:
			if (!vm_take_action(vm, now))
				return now;
			break;
		case DO_DEFAULT_ACTION:
			vm->pending.is_recording = true;
			break;
		default:
			__builtin_unreachable();
		}
	}
}
