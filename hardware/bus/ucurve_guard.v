// The core behind eight registers, through which a host runs whole jobs and can do nothing else.
//
// The host never names an address in the core. A script does, and only a clear moves it back:
//
//   restore all data memory -> choose an entry -> take every input -> run -> give the outputs
//
// So each job begins with the memory that was built, and has only the inputs that came with it.
// Nothing of an earlier job is left for it to read, to compute with, or to show as its output.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_guard (
    input  wire        clk,
    input  wire        reset,

    // An access takes place in a cycle in which `request` and `ready` are both high.
    input  wire        request,
    output wire        ready,
    input  wire        write,
    input  wire [2:0]  number,    // of the register
    input  wire [31:0] data_in,
    output wire [31:0] data_out,  // 0 for a write, and for a refused read
    output wire        refused,   // the access has no effect

    output wire        irq
);
    localparam R = `UCURVE_ROW_BITS;

    localparam [2:0] SIGNATURE = 0, STATE = 1, ENTRY = 2, INPUT = 3, OUTPUT = 4, CLEAR = 5;
    localparam [2:0] IRQ_ENABLE = 6, IRQ_PENDING = 7;

    // No state is 0, which is what a missing device tends to give.
    localparam [2:0] CLEARING = 1, IDLE = 2, LOADING = 3, RUNNING = 4;
    localparam [2:0] OK = 5, REJECTED = 6, ALARM = 7;

    localparam [3:0]
        ROW_FILL = 0,    // write `value`
        ROW_CHOOSE = 1,  // wait for an entry's number, below `value`, and skip so many rows
        ROW_GOTO = 2,    // go to the row `value`
        ROW_INPUT = 3,   // write what the host gives
        ROW_START = 4,   // start the core at `value`
        ROW_WAIT = 5,    // wait for it to stop
        ROW_STATUS = 6,  // read the lowest lane of the status
        ROW_ZERO = 7,    // read another, which must be 0
        ROW_FINISH = 8,  // raise the interrupt
        ROW_OUTPUT = 9,  // read for the host, if the run was ok
        ROW_END = 10;

    // The script. A row applies to the word at `address`, and to `repeats` words after it.

    reg  [R-1:0] row;
    reg  [14:0]  step;
    wire [3:0]   kind;
    wire [14:0]  repeats;
    wire [20:0]  address;
    wire [31:0]  value;

    ucurve_memory #(
        .WIDTH(72), .DEPTH(`UCURVE_SCRIPT_ROWS), .ADDRESS_BITS(R), .FILE(`UCURVE_SCRIPT_FILE)
    ) script (
        .clk(clk), .write(1'b0), .write_address({R{1'b0}}), .write_word(72'd0),
        .read(1'b1), .read_addresses(row), .read_words({kind, repeats, address, value})
    );

    // After each move, the row takes a cycle to come, and the word that it names another.
    reg  [1:0] waited;
    wire       settled = waited == 2 && !reset;

    // The registers

    reg  [2:0]  state, outcome;
    reg         irq_enabled, irq_pending;
    reg         allowed;
    reg  [31:0] contents;
    wire [31:0] host_out;
    wire        has_output = kind == ROW_OUTPUT && outcome == OK;

    always @*
        case (kind)
            ROW_FILL:            state = CLEARING;
            ROW_CHOOSE:          state = IDLE;
            ROW_INPUT:           state = LOADING;
            ROW_OUTPUT, ROW_END: state = outcome;
            default:             state = RUNNING;
        endcase

    always @* begin
        {allowed, contents} = {1'b1, 32'd0};
        case (number)
            SIGNATURE:   {allowed, contents} = {!write, `UCURVE_SIGNATURE};
            STATE:       {allowed, contents} = {!write, 29'd0, state};
            ENTRY:       allowed = write && kind == ROW_CHOOSE && data_in < value;
            INPUT:       allowed = write && kind == ROW_INPUT;
            OUTPUT:      {allowed, contents} = {!write && has_output, host_out};
            CLEAR:       allowed = write;
            IRQ_ENABLE:  contents[0] = irq_enabled;
            IRQ_PENDING: contents[0] = irq_pending;
        endcase
    end

    assign ready = settled && kind != ROW_GOTO;
    assign refused = !allowed;

    wire accepted = request && ready && allowed;
    wire writes = accepted && write;
    wire chooses = writes && number == ENTRY;
    wire clears = reset || (writes && number == CLEAR);

    assign data_out = accepted && !write ? contents : 32'd0;

    // Following the script

    wire busy;
    reg  in_job, may_move;

    always @*
        case (kind)
            ROW_CHOOSE: may_move = chooses;
            ROW_INPUT:  may_move = accepted && number == INPUT;
            ROW_OUTPUT: may_move = accepted && number == OUTPUT;
            ROW_WAIT:   may_move = !busy;
            ROW_END:    may_move = 1'b0;
            default:    may_move = 1'b1;
        endcase

    wire moves = settled && may_move;

    always @(posedge clk) begin
        if (clears) begin
            {row, step} <= 0;
        end else if (moves && step != repeats) begin
            step <= step + 1'b1;
        end else if (moves) begin
            step <= 0;
            case (kind)
                ROW_CHOOSE: row <= row + 1'b1 + data_in[R-1:0];
                ROW_GOTO:   row <= value[R-1:0];
                default:    row <= row + 1'b1;
            endcase
        end

        if (clears || moves) waited <= 0;
        else if (!settled) waited <= waited + 1'b1;

        in_job <= !clears && (in_job || chooses);
    end

    // A fault can leave any status, so all but 0 and 1 is an alarm. An entry with none is ok.
    always @(posedge clk)
        if (moves)
            case (kind)
                ROW_START:  outcome <= OK;
                ROW_STATUS: outcome <= host_out == 1 ? OK : host_out == 0 ? REJECTED : ALARM;
                ROW_ZERO:   if (host_out != 0) outcome <= ALARM;
                default: ;
            endcase

    always @(posedge clk) begin
        if (reset) irq_enabled <= 1'b0;
        else if (writes && number == IRQ_ENABLE) irq_enabled <= data_in[0];

        if (clears) irq_pending <= 1'b0;
        else if (moves && kind == ROW_FINISH) irq_pending <= 1'b1;
        else if (writes && number == IRQ_PENDING && data_in[0]) irq_pending <= 1'b0;
    end

    assign irq = irq_enabled && irq_pending;

    // The core. Between jobs it is held in reset, which also ends a run that is cleared.

`ifdef UCURVE_STREAMS
    wire                         unused_read, unused_write;
    wire [`UCURVE_WORD_BITS-1:0] unused_stream;
`endif

    ucurve_core core (
`ifdef UCURVE_STREAMS
        .stream_read(unused_read), .stream_in({`UCURVE_WORD_BITS{1'b0}}),
        .stream_write(unused_write), .stream_out(unused_stream),
`endif
        .clk(clk), .reset(reset || !in_job), .start(moves && kind == ROW_START), .busy(busy),
        .host_address(address + {3'd0, step, 3'd0}),
        .host_write(moves && (kind == ROW_FILL || kind == ROW_INPUT)),
        .host_in(kind == ROW_INPUT ? data_in : value), .host_out(host_out)
    );
endmodule

`default_nettype wire
