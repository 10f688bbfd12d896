// The accumulator, the flag, the register array, and the units that carry out commands.
//
// A controller shows a command for a cycle before it strobes it. The datapath takes the command
// and reads its source then, so the strobe's cycle is already one of arithmetic. Both hold until
// the command's last cycle, at whose end the results are written.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_datapath (
    input  wire                      clk,
    input  wire                      busy,          // without it, the array is the host's
    input  wire [15:0]               next_command,  // {port_id, out_port}
    input  wire                      strobe,        // for the last cycle's `next_command`
    output reg                       running,       // a command of an earlier cycle goes on
    output wire                      flag,
    output wire                      stops,

    input  wire                      host_write,
    input  wire [15:0]               host_address,
    input  wire [`UCURVE_DEGREE-1:0] host_in,
    output wire [`UCURVE_DEGREE-1:0] host_out
);
    localparam DEGREE = `UCURVE_DEGREE;
    localparam NUMBER_BITS = $clog2(`UCURVE_REGISTERS);
    localparam MULTIPLY_WAIT = (DEGREE - 1) / `UCURVE_DIGIT;
    localparam SUBTRACT_WAIT = `UCURVE_SUBTRACT_CYCLES - 1;
    localparam [NUMBER_BITS-1:0] ACCUMULATOR = 0;
    localparam [DEGREE-1:0] ONE = 1;

    // The command and its timing

    reg  [15:0]                    command;
    wire [`UCURVE_OPCODE_BITS-1:0] opcode = command[`UCURVE_OPCODE_LOW +: `UCURVE_OPCODE_BITS];
    wire [`UCURVE_SOURCE_BITS-1:0] offset = command[`UCURVE_SOURCE_LOW +: `UCURVE_SOURCE_BITS];
    wire [7:0]                     options = opcode == `UCURVE_OP_BYTE ? 8'd0 : command[7:0];
    wire [NUMBER_BITS-1:0]         destination = options[`UCURVE_DESTINATION_LOW +: NUMBER_BITS];
    wire [NUMBER_BITS-1:0]         next_source = next_command[`UCURVE_SOURCE_LOW +: NUMBER_BITS];

    reg  [7:0] waited;
    wire [7:0] waits = opcode == `UCURVE_OP_MUL ? MULTIPLY_WAIT[7:0]
                     : opcode == `UCURVE_OP_SUB ? SUBTRACT_WAIT[7:0] : 8'd0;
    wire       is_active = busy && (strobe || running);
    wire       goes_on = is_active && waited != waits;
    wire       finishes = is_active && waited == waits;

    assign stops = finishes && options[`UCURVE_STOP_LOW];

    always @(posedge clk) begin
        running <= goes_on;
        waited <= goes_on ? waited + 8'd1 : 8'd0;
        if (!goes_on) command <= next_command;
    end

    // The operands

    reg  [DEGREE-1:0] accumulator = {DEGREE{1'b0}}, result;
    wire [DEGREE-1:0] stored;
    reg               from_accumulator, host_reads;
    wire [DEGREE-1:0] source = from_accumulator ? accumulator : stored;
    wire              is_register = host_address < `UCURVE_REGISTERS;

    // The array cannot give a word that it is still writing, but the accumulator gets the same.
    wire is_overwritten = finishes && next_source == destination;

    ucurve_memory #(.WIDTH(DEGREE), .DEPTH(`UCURVE_REGISTERS), .FILE(`UCURVE_DATA_FILE)) array (
        .clk(clk), .write(finishes && destination != ACCUMULATOR || host_write && is_register),
        .write_address(busy ? destination : host_address[NUMBER_BITS-1:0]),
        .write_word(busy ? result : host_in),
        .read(!goes_on), .read_addresses(busy ? next_source : host_address[NUMBER_BITS-1:0]),
        .read_words(stored)
    );

    assign host_out = host_reads ? stored : {DEGREE{1'b0}};

    always @(posedge clk) begin
        host_reads <= !busy && is_register;
        if (!goes_on) from_accumulator <= next_source == ACCUMULATOR || is_overwritten;
    end

    // The result

    wire [DEGREE-1:0] square, product, difference;
    wire              borrow;
    wire [7:0]        sum_of_byte =
        command[7:0] + {{8 - `UCURVE_SOURCE_BITS{offset[`UCURVE_SOURCE_BITS-1]}}, offset};

    ucurve_squarer #(.DEGREE(DEGREE), .LOW_TERMS(`UCURVE_LOW_TERMS)) squarer (
        .a(source), .square(square)
    );
    ucurve_multiplier #(
        .DEGREE(DEGREE), .LOW_TERMS(`UCURVE_LOW_TERMS), .DIGIT(`UCURVE_DIGIT)
    ) multiplier (
        .clk(clk), .resumes(running), .a(accumulator), .b(source), .product(product)
    );
    ucurve_subtractor #(.WIDTH(DEGREE), .CYCLES(`UCURVE_SUBTRACT_CYCLES)) subtractor (
        .clk(clk), .a(accumulator), .b(source), .difference(difference), .borrow(borrow)
    );

    always @* begin
        case (opcode)
            `UCURVE_OP_LOAD:   result = source;
            `UCURVE_OP_ADD:    result = accumulator ^ source;
            `UCURVE_OP_SQUARE: result = square;
            `UCURVE_OP_MUL:    result = product;
            `UCURVE_OP_SELECT: result = flag ? source : accumulator;
            `UCURVE_OP_SUB:    result = difference;
            `UCURVE_OP_BIT:    result = source >> accumulator[7:0] & ONE;
            `UCURVE_OP_BYTE:   result = {{DEGREE - 8{1'b0}}, sum_of_byte};
            default:           result = accumulator;
        endcase
    end

    always @(posedge clk) if (finishes) accumulator <= result;

    // A test for zero looks at the accumulator a cycle later, which keeps it off the longest path.
    wire tests = finishes && options[`UCURVE_TEST_LOW];
    wire tests_borrow = tests && opcode == `UCURVE_OP_SUB;
    reg  tested_for_zero, kept_flag;

    assign flag = tested_for_zero ? |accumulator : kept_flag;

    always @(posedge clk) begin
        tested_for_zero <= tests && !tests_borrow;
        kept_flag <= tests_borrow ? borrow : busy && flag;
    end

    wire unused = &{1'b0, command, options};  // the fields need not fill a command
endmodule

`default_nettype wire
